"""How often the estimators refuse second biopsies, and how often they wrongly refuse strangers.

python benchmarks/repeats.py
"""

import numpy as np

from hcsnip import InputError
from hcsnip.support.outcome import Survival
from hcsnip.support.repeats import refuse_repeats
from hcsnip.support.types import Floats

N_COHORTS, N_PATIENTS, N_REPEATS = 300, 100, 10
# The number of features, the number of groups, and the months to which times are rounded.
DESIGNS = {
    "noise, times in months": (500, 1, 1),
    "noise, times in years": (500, 1, 12),
    "12 features of noise": (12, 1, 1),
    "4 strong subtypes": (300, 4, 6),
    "20 small studies": (300, 20, 6),
}


def simulate(
    rng: np.random.Generator, n_features: int, n_groups: int, step: int, n_repeats: int
) -> tuple[Floats, Survival]:
    """Groups differ in profile and hazard. A second biopsy correlates at 0.8 within its group."""
    n = N_PATIENTS - n_repeats
    group = rng.integers(n_groups, size=n)
    hazard = np.geomspace(0.2, 20, n_groups)[group] if n_groups > 1 else np.ones(n)
    death, end = rng.exponential(36 / hazard), rng.uniform(10, 80, n)
    rows = np.r_[:n, :n_repeats]
    X = rng.normal(size=(n, n_features))[rows]
    X[n:] = 0.8 * X[n:] + 0.6 * rng.normal(size=X[n:].shape)
    X += 3 * rng.normal(size=(n_groups, n_features))[group[rows]]
    return X, Survival(np.ceil(np.minimum(death, end) / step), death < end).take(rows)


def is_refused(X: Floats, survival: Survival) -> bool:
    try:
        refuse_repeats(X, survival, None)
    except InputError:
        return True
    return False


if __name__ == "__main__":
    print("| Cohort of 100 | Refused, all strangers | Refused, 10 second biopsies |\n|---|---|---|")
    for name, design in DESIGNS.items():
        rng = np.random.default_rng(0)
        wrongly, rightly = (
            sum(is_refused(*simulate(rng, *design, count)) for _ in range(N_COHORTS))
            for count in (0, N_REPEATS)
        )
        print(f"| {name} | {wrongly} of {N_COHORTS} | {rightly} of {N_COHORTS} |")
