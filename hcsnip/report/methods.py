"""The methods text on how a model is learned. It spells out the recipe, so change both together."""

from collections.abc import Mapping
from typing import Any

from hcsnip.learning.components import N_COMPONENTS
from hcsnip.learning.settling import USUAL_COUNT
from hcsnip.report.run import FOLDS, LEVEL
from hcsnip.report.wording import listed, sentences

Facts = Mapping[str, Any]  # the entries of summary.json


def preparation(facts: Facts) -> str:
    return (
        f"{facts['n_samples']:,} patients with {facts['n_events']:,} events and "
        f"{facts['n_features']:,} features were analysed with hcsnip "
        f"{facts['versions']['hcsnip']}, which builds on the adaptive-height snipping of "
        "Obulkasim, Meijer and van de Wiel (BMC Bioinformatics 2015, 16:15). Constant and mostly "
        "missing features were dropped. The others were prepared as the notes above say, centred "
        "on their mean, which also filled their gaps, and standardised; outlying measurements were "
        "drawn in."
    )


def distance_and_linkage(settings: Facts) -> str:
    metric = settings["metric"]
    distance = "squared Euclidean" if metric in ("cor", "spearman") else f"“{metric}”"
    return f"with the {distance} distance and {settings['linkage']} linkage"


def snipping(settings: Facts, patients: str, is_stratified: bool) -> str:
    size, count = settings["min_cluster_size"], settings["n_clusters"]
    least = (
        f"a twentieth of {patients} (and no fewer than 5)" if size == "auto" else f"{size} patients"
    )
    return sentences(
        "Candidate partitions were formed by snipping the branches at varying heights, with "
        f"clusters of at least {least}; the tree of over 250 patients was grown on 250 of them. "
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
        and f"The subtypes were sought for what they add to {covariates}, so the outcome that "
        "guided them was the excess of events over what a Cox model of those expects. The adjusted "
        "test is approximate.",
        f"Patients were placed by up to {N_COMPONENTS} principal components of {features}.",
        settings["features"] == "survival"
        and settings["guidance"] > 0
        and "A ridge regression of the excess of events on the components gave each patient a "
        f"leave-one-out risk score, which was added with {settings['guidance']:g} times their "
        "total variance.",
        weights
        and "Each layer had its own components and score, and was weighted by how well that score "
        f"predicted: {listed(weights)}.",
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
