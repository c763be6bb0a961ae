"""Whether the estimator's numbers hold in new patients, and whatever the scale of the data.

python benchmarks/new_patients.py [intervals] [risk] [stage] [scale] [layers]
"""

import sys
import warnings

import cohorts
import designs
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from measuring import header, row
from sklearn.model_selection import ShuffleSplit
from sksurv.nonparametric import kaplan_meier_estimator

import hcsnip as h
from hcsnip.kernels.two_groups import hazard_ratio


def over_seeds(count, task, *args):
    return Parallel(-1)(delayed(task)(seed, *args) for seed in range(count))


def covered(seed, kind):
    X, y = designs.with_truth(kind, 3150, 200, np.random.default_rng(seed))
    model, new = h.SurvivalSnipper().fit(X[:150], y[:150]), y[150:]
    table, labels = model.summary(), model.predict(X[150:])
    outcome = np.array(new.time), np.array(new.event)
    truth = [hazard_ratio(*outcome, labels == cluster)[0] for cluster in table.index]
    held_out = model.cross_validate(X[:150], y[:150], n_repeats=2, random_state=seed)
    c_index = model.score(X[150:], new)
    return (
        np.mean((table.ci_low <= truth) & (truth <= table.ci_high)),
        held_out.ci_low <= c_index <= held_out.ci_high,
    )


def intervals():
    header("300 cohorts of 150; 3,000 new patients", "Hazard ratios covered", "C-index covered")
    for kind in ("noise", "no signal", "continuum", "subtypes"):
        row(kind, *(f"{share:.1%}" for share in np.mean(over_seeds(300, covered, kind), axis=0)))


def risk_ratio(seed, censoring):
    data = h.datasets.simulate_cohort(300, 200, (1, 9), censoring=censoring, random_state=seed)
    risk = h.SurvivalSnipper().fit(data.X, data.y).risk_
    return risk[-1] / risk[0]


def risk():
    header("A true hazard ratio of 9; 100 cohorts of 300", "Median", "Lower quartile", "Upper")
    for censoring in (0, 0.3, 0.6, 0.85):
        ratios = over_seeds(100, risk_ratio, censoring)
        row(f"{censoring:.0%} censored", *np.quantile(ratios, [0.5, 0.25, 0.75]))


def kirc_counts():
    path = cohorts.SHARED / "files" / "TCGA-KIRC-miRNA-example.Rdata"
    time = ["patient.days_to_death", "patient.days_to_last_followup"]
    return h.read_cohort(path, time=time, event="patient.vital_status")


def stage():
    cohort = kirc_counts()
    stages = cohort.clinical.filter(like="stage").iloc[:, :1].dropna()
    X, y = cohort.X.loc[stages.index], cohort.y.loc[stages.index]
    held_out = h.SurvivalSnipper().cross_validate(X, y, covariates=stages, random_state=0)
    predicted = held_out.survival.loc[:, :1826].iloc[:, -1]
    header("KIRC, five-year survival", "Predicted, held out", "Observed")
    for level, own in y.groupby(stages.iloc[:, 0]):
        times, survival = kaplan_meier_estimator(own.event, own.time)
        row(level, f"{predicted[own.index].mean():.0%}", f"{survival[times <= 1826][-1]:.0%}")


def mean_c(X, y, method="predict_risk"):
    from sksurv.metrics import concordance_index_censored

    found = []
    for train, test in ShuffleSplit(20, test_size=1 / 3, random_state=0).split(X):
        model, new = h.SurvivalSnipper().fit(X.iloc[train], y.iloc[train]), y.iloc[test]
        risk = getattr(model, method)(X.iloc[test])
        found.append(concordance_index_censored(new.event.astype(bool), new.time, risk)[0])
    return np.mean(found)


def scale():
    cohort, rng = kirc_counts(), np.random.default_rng(0)
    counts, y = cohort.X, cohort.y
    model = h.SurvivalSnipper().fit(counts, y)
    labels, per_million = model.predict(counts), counts.div(counts.sum(axis=1), axis=0) * 1e6
    quarter = pd.DataFrame(rng.binomial(counts.to_numpy(int), 0.25), counts.index, counts.columns)
    refit = h.SurvivalSnipper().fit(per_million, y)
    header("KIRC counts", "Labels that change", "Target")
    row("At a quarter of the depth", f"{np.mean(model.predict(quarter) != labels):.1%}", "≤ 10%")
    row("In reads per million", f"{np.mean(model.predict(per_million) != labels):.1%}", "0")
    row("Fitted in reads per million", f"{np.mean(refit.labels_ != model.labels_):.1%}", "0")
    X, y = cohorts.load("gse7390")
    wild = X.copy()
    wild.iloc[3, 5] = 1e6
    header("Breast cancer genes", "Held-out C of the subtypes", "Of the score")
    for title, own in {
        "As they are": X,
        "With a random platelet count": X.assign(platelets=rng.normal(250, 60, len(X))),
        "With one value of a million": wild,
    }.items():
        row(title, mean_c(own, y), mean_c(own, y, "risk_score"))


def layers():
    header(
        "A layer of noise, ten times as wide", "C of the subtypes", "With noise", "Score", "With"
    )
    rng = np.random.default_rng(0)
    for name in ("gse7390", "NSBCD", "MCLcleaned", "leukemia"):
        X, y = cohorts.load(name)
        noise = pd.DataFrame(rng.standard_normal((len(X), 10 * X.shape[1])), X.index)
        both = pd.concat({"real": X, "noise": noise}, axis=1)
        methods = ("predict_risk", "risk_score")
        row(name, *(mean_c(own, y, method) for method in methods for own in (X, both)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {part.__name__: part for part in (intervals, risk, stage, scale, layers)}
    for part in sys.argv[1:] or parts:
        parts[part]()
