"""The methods text on how a model is learned. It spells out the recipe, so change both together."""

from collections.abc import Mapping
from typing import Any

from hcsnip.report.run import FOLDS, LEVEL
from hcsnip.report.wording import sentences

Facts = Mapping[str, Any]  # the entries of summary.json


def preparation(facts: Facts) -> str:
    return sentences(
        f"{facts['n_samples']:,} patients with {facts['n_events']:,} events and "
        f"{facts['n_features']:,} features were analysed with hcsnip "
        f"{facts['versions']['hcsnip']}, which implements the adaptive-height snipping of "
        "Obulkasim, Meijer and van de Wiel (BMC Bioinformatics 2015, 16:15).",
        facts["log_transformed"] and "Values were transformed to log2(x + 1).",
        "Any feature that was constant, or missing in over half of the patients, was dropped. The "
        "others were centred on their mean, which also filled their gaps.",
    )


def distance_and_linkage(settings: Facts) -> str:
    metric = settings["metric"]
    distance = "one minus Pearson’s correlation" if metric == "cor" else f"the “{metric}” distance"
    return f"with {distance} and {settings['linkage']} linkage"


def snipping(settings: Facts, patients: str, is_stratified: bool) -> str:
    size = settings["min_cluster_size"]
    least = (
        f"a twentieth of {patients} (and no fewer than 5)" if size == "auto" else f"{size} patients"
    )
    return (
        "Candidate partitions were formed by snipping the branches at varying heights, with "
        f"clusters of at least {least}. The candidate with the best sum of two ranks was selected: "
        f"by the {settings['criterion']} of a {'stratified ' * is_stratified}Cox model on its "
        f"clusters, and by the cluster quality index “{settings['quality']}”. Any branch at the "
        "root that was too small was set aside, and its patients then joined the cluster with the "
        "nearest centre."
    )


def subtype_recipe(facts: Facts, covariates: str, strata: str) -> str:
    """`covariates` and `strata` are their names in a sentence, or empty."""
    settings, used = facts["settings"], f"{facts['n_features_used']:,}"
    is_guided = settings["features"] == "survival" and settings["guidance"] > 0
    features = {
        "survival": f"the {used} features with the largest absolute covariance with the patients’ "
        "log-rank scores, each divided by its standard deviation plus the median one",
        "variance": f"the {used} features of greatest variance",
        "sparse": f"{used} features selected and weighted by sparse k-means",
        "all": f"all {used} features",
    }[settings["features"]]
    risk = (
        "combines their members’ mean ridge score (three quarters) with their own excess of events "
        "(one quarter)"
        if is_guided
        else "is their observed over expected events"
    )
    return sentences(
        preparation(facts),
        covariates
        and f"To adjust for {covariates}, each time was replaced by its Cox-Snell "
        "residual from a Cox model on the covariates, and each feature by its least-squares "
        "residual. The features’ regressions were redone in each fold; the Cox model was fitted "
        "once, so the adjusted test is approximate.",
        strata and f"Outcomes were compared and shuffled only within strata of {strata}.",
        f"The tree was built from {features}, {distance_and_linkage(settings)}.",
        is_guided
        and "A ridge regression of the log-rank scores on all features gave each patient a "
        "leave-one-out risk score. Squared differences in that score were added to the distances, "
        f"scaled to average {settings['guidance']} times their mean.",
        snipping(settings, "the patients", bool(strata)),
        "New patients go to the nearest centre too. Clusters are numbered by expected risk, which "
        f"{risk}.",
    )


def subtype_test(n_permutations: int, n_repeats: int) -> str:
    repeated = f", repeated {n_repeats} times" if n_repeats > 1 else ""
    return (
        f"Significance was assessed by {FOLDS}-fold cross-validation{repeated}. The choice of "
        "features, the tree and the snips were redone in each fold. The statistic was the "
        "correlation between the excess of events expected for each held-out patient’s cluster and "
        "the patient’s own. It was recomputed, with the same folds and with every one of those "
        f"steps, for {n_permutations:,} random permutations of the outcomes; the observed data "
        f"count as one more draw, and p ≤ {LEVEL} counts as significant."
    )
