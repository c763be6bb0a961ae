"""A whole fit: the recipe and the prognosis, for a fold or for the model that users keep."""

from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from hcsnip.learning.cohort import Cohort
from hcsnip.learning.fold import Fold, prepare_fold
from hcsnip.learning.guide import chance_share, held_out_summaries, summary_coefficients
from hcsnip.learning.outcome import Outcome, outcome_of
from hcsnip.learning.prognosis import Evidence, cluster_log_hazards, learn_prognosis
from hcsnip.learning.recipe import Clustering, recipe
from hcsnip.learning.settings import Settings
from hcsnip.learning.splits import fixed_folds
from hcsnip.learning.variation import learn_variation
from hcsnip.model.model import Model
from hcsnip.model.prognosis import Prognosis
from hcsnip.model.projection import Projection
from hcsnip.model.subtypes import Subtypes
from hcsnip.support.types import Floats, Ints

_MOST_LAYERS_TO_COMBINE = 6


class Fit(NamedTuple):
    """Clusters are in order of rising risk."""

    fold: Fold
    outcome: Outcome
    clustering: Clustering
    evidence: Evidence
    prognosis: Prognosis


def fit_fold(cohort: Cohort, settings: Settings, train: Ints, test: Ints) -> Fit:
    outcome = outcome_of(cohort.patients, train)
    fold = prepare_fold(cohort, settings, train, test, outcome)
    clustering = recipe(fold, outcome, settings)
    labels, score = clustering.clusters.labels, clustering.placement.score
    mean_score = clustering.clusters.means(score)
    if cohort.is_screened:
        labels, score = _cross_fitted(cohort, settings, train, labels)
    evidence = Evidence.of(cohort.patients, train, labels, score)
    log_hazards = cluster_log_hazards(evidence, mean_score, clustering.clusters.have_gaps)
    order = np.argsort(log_hazards, kind="stable")
    evidence = evidence._replace(labels=np.argsort(order)[labels])
    prognosis = learn_prognosis(evidence, cohort.patients, log_hazards[order])
    return Fit(fold, outcome, clustering.in_order(order), evidence, prognosis)


def assign_held_out(fold: Fold, outcome: Outcome, clustering: Clustering) -> tuple[Ints, Floats]:
    """The labels and scores of a fold's test patients."""
    space = clustering.placement.space
    summaries = space.complete(held_out_summaries(fold, outcome.excess))
    return clustering.subtypes.assign(summaries), space.score(summaries)


def _cross_fitted(
    cohort: Cohort, settings: Settings, rows: Ints, labels: Ints
) -> tuple[Ints, Floats]:
    """Each patient's cluster and score from a fit without them, as a screen saw their outcome."""
    from scipy.optimize import linear_sum_assignment

    held_out, score = np.empty(len(rows), int), np.empty(len(rows))
    for known, new in fixed_folds(cohort, rows, 10):
        outcome = outcome_of(cohort.patients, rows[known])
        fold = prepare_fold(cohort, settings, rows[known], rows[new], outcome)
        clustering = recipe(fold, outcome, settings)
        shared = np.zeros((len(clustering.clusters.sizes), labels.max() + 1))
        np.add.at(shared, (clustering.clusters.labels, labels[known]), 1)
        match = shared.argmax(axis=1)
        paired, partner = linear_sum_assignment(shared, maximize=True)
        match[paired] = partner
        own, score[new] = assign_held_out(fold, outcome, clustering)
        held_out[new] = match[own]
    return held_out, score


def design_effect(cohort: Cohort, fit: Fit) -> float:
    """How many times the usual variance a comparison of the held-out labels' survival has.

    No patient's outcome chose their own label, but it helped to choose the others'. Each pair of
    patients so counts twice, in that part of the guide which is chance.
    """
    placement = fit.clustering.placement
    if cohort.is_screened:
        return 2.0
    if placement.space.guide_factor == 0:
        return 1.0
    return 1 + chance_share(fit.fold, placement, fit.outcome.excess)


def model_of(
    cohort: Cohort,
    fold: Fold,
    excess: Floats,
    subtypes: list[Subtypes],
    prognosis: Prognosis | None,
) -> Model:
    """The model that assigns new patients as this fold of all patients would its test patients."""
    projections, space = [], subtypes[0].space
    summaries = np.full((len(fold.train), fold.widths.sum()), np.nan)
    columns = [
        slice(start, start + width) for start, width in zip(space.starts, fold.widths, strict=True)
    ]
    for layer, own in zip(fold.layers, columns, strict=True):
        similarity, coefficients = layer.source.similarity, summary_coefficients(layer, excess)
        loadings = similarity.loadings(layer.centred, coefficients)
        projections.append(Projection(similarity.weights, similarity.shape, *loadings))
        rows = layer.centred.train
        summaries[layer.train, own] = rows @ coefficients.astype(rows.dtype)
    layers, patients, labels = [], cohort.patients, subtypes[0].assign(summaries)
    for layer, own in zip(fold.layers, columns, strict=True):
        source, rows_with = layer.source, layer.train
        variation = learn_variation(source.similarity, summaries[rows_with, own], labels[rows_with])
        layers.append(replace(source.layer, variation=variation))
    is_stratified, is_batched = patients.strata is not None, patients.batch is not None
    return Model(layers, projections, subtypes, prognosis, is_stratified, is_batched)


def learn_model(cohort: Cohort, settings: Settings) -> tuple[Model, Fit]:
    everyone = np.arange(len(cohort))
    fit = fit_fold(cohort, settings, everyone, everyone[:0])
    subtypes = fit.clustering.subtypes
    model = model_of(cohort, fit.fold, fit.outcome.excess, [subtypes], fit.prognosis)
    model.agreement.update(_agreement(subtypes, fit.clustering.placement.summaries))
    return model, fit


def _agreement(subtypes: Subtypes, summaries: Floats) -> dict[tuple[int, ...], float]:
    """For sets of layers, the share of their patients who keep their subtype on those alone."""
    widths, found = subtypes.space.widths, {}
    count, labels = len(widths), subtypes.assign(summaries)
    sizes = range(1, count) if count <= _MOST_LAYERS_TO_COMBINE else (1, count - 1)
    has_layer = ~np.isnan(summaries[:, subtypes.space.starts])
    for kept in (kept for size in sizes for kept in combinations(range(count), size)):
        is_kept = np.isin(np.arange(count), kept)
        rows = has_layer[:, is_kept].all(axis=1) & has_layer[:, ~is_kept].any(axis=1)
        if rows.any():
            fewer = np.where(np.repeat(is_kept, widths), summaries[rows], np.nan)
            found[kept] = float(np.mean(subtypes.assign(fewer) == labels[rows]))
    return found
