import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def patients():
    """Three subtypes with covariates, strata and tied times."""
    rng, n = np.random.default_rng(1), 240
    table = pd.DataFrame(
        {
            "cluster": rng.integers(1, 4, n),
            "age": rng.uniform(30, 85, n).round(1),
            "sex": rng.choice(["f", "m"], n),
            "centre": rng.choice(["north", "south", "west"], n),
        },
        [f"P{i}" for i in range(n)],
    )
    table["score"] = 0.5 * table["cluster"] + ((table["age"] - 55) / 25) ** 2
    life = rng.exponential(100 / np.exp(table["score"] + (table["centre"] == "west")))
    end = rng.uniform(0, 60, n)
    return table.assign(time=np.ceil(np.minimum(life, end)), event=life < end)


@pytest.fixture(scope="session")
def y(patients):
    """The outcome in another order, so that every test checks the matching by name."""
    return patients[["time", "event"]].sample(frac=1, random_state=0)
