"""The methods text on how a model is learned. It spells out the recipe, so change both together."""

from collections.abc import Mapping
from typing import Any

from hcsnip.kernels.distances import CORRELATIONS
from hcsnip.learning.components import N_COMPONENTS
from hcsnip.learning.ridge import PENALTY
from hcsnip.learning.settling import USUAL_COUNT
from hcsnip.learning.snips import MOST_LEAVES
from hcsnip.report.run import FOLDS, LEVEL
from hcsnip.report.wording import listed, sentences

Facts = Mapping[str, Any]  # the entries of summary.json


def preparation(facts: Facts) -> str:
    return (
        f"{facts['n_samples']:,} patients with {facts['n_events']:,} events and "
        f"{facts['n_features']:,} features were analysed with hcsnip "
        f"{facts['versions']['hcsnip']}, which builds on the adaptive-height snipping of "
        "Obulkasim, Meijer and van de Wiel (BMC Bioinformatics 2015, 16:15). Constant and mostly "
        "missing features were dropped. The others were prepared as the notes above say, and "
        "centred on their mean, which also filled their gaps. Except in calls such as mutations, "
        "outlying values were drawn in, and features were rescaled so that the most variable did "
        "not dominate."
        + " Each patient’s profile was then centred and scaled to length 1."
        * (facts["settings"]["metric"] in CORRELATIONS)
    )


def distance_and_linkage(settings: Facts) -> str:
    metric = settings["metric"]
    distance = "squared Euclidean" if metric in CORRELATIONS else f"“{metric}”"
    return f"with the {distance} distance and {settings['linkage']} linkage"


def snipping(settings: Facts, patients: str, is_stratified: bool) -> str:
    size, count = settings["min_cluster_size"], settings["n_clusters"]
    least = (
        f"a twentieth of {patients} (and no fewer than 5)" if size == "auto" else f"{size} patients"
    )
    return sentences(
        "Candidate partitions were formed by snipping the branches at varying heights, with "
        f"clusters of at least {least}. No tree was grown on more than {MOST_LEAVES} patients. "
        "For each number of clusters, the candidate with the best sum of two ranks was taken: by "
        f"the {settings['criterion']} of a {'stratified ' * is_stratified}Cox model on its "
        f"clusters, and by the cluster quality index “{settings['quality']}”. Its boundaries then "
        "settled by fuzzy c-means, and each patient joined the nearest centre.",
        f"The number of clusters was {USUAL_COUNT} unless gaps between the patients, or too few "
        "patients, spoke for another."
        if count == "auto"
        else f"The number of clusters was set to {count}.",
    )


def is_screened(settings: Facts) -> bool:
    """Whether the outcome chose the features, so that no patient is left out singly."""
    is_cut = settings["n_features"] != "auto" or settings["guidance"] == 0
    return settings["features"] == "survival" and is_cut


def subtype_recipe(facts: Facts, covariates: str, strata: str) -> str:
    """`covariates` and `strata` are their names in a sentence, or empty."""
    settings, used = facts["settings"], f"{facts['n_features_used']:,}"
    features = {
        "variance": f"the {used} features of greatest variance",
        "sparse": f"{used} features selected and weighted by sparse k-means",
    }.get(settings["features"], f"all {used} features")
    if is_screened(settings):
        features = f"the {used} features that followed survival most closely"
    weights = [f"{name} {weight:.0%}" for name, weight in facts["layer_weights"].items()]
    return sentences(
        preparation(facts),
        facts["batch"] and "Each study was brought to a common scale, without the outcome.",
        strata and f"Outcomes were compared and shuffled only within each {strata}.",
        covariates
        and f"The subtypes were sought for what they add to {covariates}, so follow-up was first "
        "rescaled by a Cox model of those alone (Cox-Snell residuals). The test shuffled these "
        "residuals, and is approximate.",
        f"Patients were placed by up to {N_COMPONENTS} principal components of {features}.",
        "Each patient’s outcome was expressed as their excess of events, with Tarone-Ware weights. "
        "Two ridge regressions predicted it, each time without the patient concerned: the guide "
        "from the components, and the risk score from all these features. The penalty was "
        f"{PENALTY:g} times the mean squared length of a profile.",
        settings["features"] == "survival"
        and settings["guidance"] > 0
        and f"The guide joined the components, with {settings['guidance']:g} times their total "
        "variance.",
        weights
        and "Each layer had its own components, guide and score, and was weighted by how well its "
        f"guide predicted: {listed(weights)}.",
        f"The tree was built {distance_and_linkage(settings)}.",
        snipping(settings, "the patients", bool(strata)),
        "The tree that is drawn has each settled cluster as one branch. New patients go to the "
        "nearest centre too. Subtypes are numbered by their expected risk: a Cox model’s estimate, "
        "shrunk as far as chance could explain it.",
    )


def subtype_test(facts: Facts) -> str:
    held_out = (
        f"from {FOLDS}-fold cross-validation" if is_screened(facts["settings"]) else "leave-one-out"
    )
    repeated = f", repeated {facts['n_repeats']} times" if facts["n_repeats"] > 1 else ""
    return (
        "The test statistic was the correlation between each patient’s excess of events and the "
        f"mean risk score of their subtype; scores and subtypes were {held_out}. It was "
        "recomputed, with every step that saw the outcome, for "
        f"{facts['n_permutations']:,} random permutations of the outcomes; the observed data count "
        f"as one more draw, and p ≤ {LEVEL} counts as significant. Harrell’s C, the risk groups, "
        f"the AUC and the calibration come from {FOLDS}-fold cross-validation of the whole fit. C "
        f"was averaged over the folds{repeated}; the others use one set of folds."
    )
