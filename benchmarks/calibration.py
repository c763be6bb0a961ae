"""Error rates and power of every test.

python benchmarks/calibration.py [snip] [arms] [estimators] [cohorts]

Cohort i of each design has seed i, and each test has 99 permutations.
"""

import sys

import cohorts
import designs
import numpy as np
from joblib import Parallel, delayed
from measuring import header, row

import hcsnip as h
from hcsnip.datasets import simulate_cohort

NPERM = 99


def mean_over(count, design, **settings):
    return np.mean(Parallel(-1)(delayed(design)(seed, **settings) for seed in range(count)), axis=0)


def snipping(seed):
    data = simulate_cohort(80, 100, (1, 1, 1), random_state=seed)
    cl = h.HCsnipper(data.expr, minclus=4)
    result = h.perm_test(cl, data.surv_time, data.status, nperm=NPERM, random_state=seed)
    return result.pvalue <= 0.05, result.obs_p <= 0.05


def snip():
    header("`perm_test`, 1,000 null cohorts", "Rejects at 5%", "Target")
    corrected, naive = mean_over(1000, snipping)
    row("Corrected p", f"{corrected:.1%}", "3.0 to 7.2%")
    row("Naive p", f"{naive:.1%}", "")


def two_trees(seed, **effects):
    data = simulate_cohort(90, 100, separation=2, random_state=seed, **effects)
    in_a = data.clinical.arm == "A"
    training = data.X.index[in_a][:30].append(data.X.index[~in_a][:30])
    outcome = {"surv_time": data.surv_time[training], "status": data.status[training]}
    t = h.TwoHC_assign(
        data.expr[training], range(30), range(30, 60), data.expr.drop(columns=training), **outcome
    )
    return h.TwoHC_perm(t, NPERM, random_state=seed).pvalue <= 0.05


def arms():
    header("`TwoHC_perm`, 500 cohorts of 30 an arm", "Rejects at 5%", "Target")
    for title, hazards, ratios, censoring, target in [
        ("No effect", (1, 1), (1, 1), 0.3, "≤ 8%"),
        ("Subtypes with a hazard ratio of 6, no treatment effect", (1, 6), (1, 1), 0.3, "≤ 8%"),
        ("Opposite hazard ratios of 3, 20% censored", (1, 3), (3, 1 / 3), 0.2, "≥ 75%"),
        ("The same, 30% censored", (1, 3), (3, 1 / 3), 0.3, ""),
    ]:
        rate = mean_over(
            500, two_trees, hazard_ratios=hazards, treatment_ratios=ratios, censoring=censoring
        )
        row(title, f"{rate:.1%}", target)


def rejects(X, y, seed, **given):
    model = h.SurvivalSnipper()
    test = h.permutation_test(model, X, y, n_permutations=NPERM, random_state=seed, **given)
    return test.pvalue <= 0.05


def confounded(seed, kind, p=90, adjustment="covariates"):
    X, y, known = designs.confounded(kind, 120, p, np.random.default_rng(seed))
    given = {"strata": {"strata": known.level}, "covariates": {"covariates": known}, None: {}}
    return rejects(X, y, seed, **given[adjustment])


def no_signal(seed):
    return rejects(*designs.with_truth("no signal", 120, 200, np.random.default_rng(seed)), seed)


def pooled(seed):
    X, y, study = designs.batches(120, 200, np.random.default_rng(seed))
    return rejects(X, y, seed, batch=study)


def layered(seed, lacking):
    return rejects(*designs.layers(100, 100, np.random.default_rng(seed), lacking), seed)


def estimators():
    header("`permutation_test`, 500 null cohorts", "Rejects at 5%", "Target")
    for title, design, settings in [
        ("Profiles with structure, and no signal", no_signal, {}),
        (
            "Stage drives profiles and survival; `strata`",
            confounded,
            {"kind": "stage", "adjustment": "strata"},
        ),
        ("The same; `covariates`", confounded, {"kind": "stage"}),
        ("Centres coded 1 to 4", confounded, {"kind": "centre"}),
        ("The same, with 5,000 features", confounded, {"kind": "centre", "p": 5000}),
        ("A U-shaped effect of age", confounded, {"kind": "U-shaped age"}),
        ("The same, with 5,000 features", confounded, {"kind": "U-shaped age", "p": 5000}),
        ("Studies that differ in profile and hazard; `batch`", pooled, {}),
        ("Three layers", layered, {"lacking": 0}),
        ("The same; 30% of patients lack each of two", layered, {"lacking": 0.3}),
    ]:
        row(title, f"{mean_over(500, design, **settings):.1%}", "≤ 8%")
    unadjusted = mean_over(50, confounded, kind="stage", adjustment=None)
    row("Stage drives both, unadjusted (50 cohorts)", f"{unadjusted:.1%}", "")


def real_cohorts():
    header("Cohort", "Seeds of 10 with p ≤ 0.05 (target 9)", "Largest p")
    for name in cohorts.SIX:
        X, y = cohorts.load(name)
        tests = Parallel(-1)(
            delayed(h.permutation_test)(
                h.SurvivalSnipper(), X, y, n_permutations=NPERM, random_state=seed
            )
            for seed in range(10)
        )
        pvalues = np.array([test.pvalue for test in tests])
        row(name, np.count_nonzero(pvalues <= 0.05), pvalues.max())


if __name__ == "__main__":
    parts = {
        "snip": snip,
        "arms": arms,
        "estimators": estimators,
        "cohorts": real_cohorts,
    }
    for part in sys.argv[1:] or parts:
        parts[part]()
