"""How often the report finds added value where the profile adds nothing to the covariates.

Run as `python benchmarks/report_level.py [N_COHORTS]`.
"""

import sys

import numpy as np
import pandas as pd

from hcsnip import SurvivalSnipper, tables


def null_cohort(seed, n=200, p=300):
    """Profiles that are correlated and follow age, and a hazard of age and stage alone."""
    rng = np.random.default_rng(seed)
    age, stage = rng.normal(size=n), rng.integers(1, 4, n)
    X = rng.normal(size=(n, p)) + 0.5 * rng.normal(size=(n, 5)) @ rng.normal(size=(5, p))
    X[:, :20] += age[:, None]
    life, end = rng.exponential(np.exp(-0.5 * age - 0.4 * stage)), rng.exponential(0.6, n)
    y = pd.DataFrame({"time": np.minimum(life, end), "event": life < end})
    return X, y, pd.DataFrame({"age": age, "stage": stage})


def false_findings(seed):
    X, y, covariates = null_cohort(seed)
    model = SurvivalSnipper().fit(X, y, covariates=covariates)
    cox = tables.cox_regression(model.held_out_labels_, y, covariates=covariates)
    cv = model.cross_validate(X, y, covariates=covariates, random_state=seed, n_jobs=1)
    return {
        "The Cox table's test rejects": cox["term_pvalue"][0] <= 0.05,
        "The added value's interval lies above 0": cv.added_value["ci_low"] > 0,
    }


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 500
    print(pd.DataFrame(map(false_findings, range(count))).mean().map("{:.1%}".format).to_string())
