"""Simulated cohorts with a known truth, for the benchmarks of the estimators."""

import numpy as np
import pandas as pd


def survival(log_hazard, rng, censoring_scale=2.0):
    death = rng.exponential(np.exp(-log_hazard))
    lost = rng.exponential(censoring_scale, len(death))
    return pd.DataFrame({"time": np.minimum(death, lost), "event": death <= lost})


def profiles(n, p, rng, n_factors=5):
    """Noise and a few continuous factors, each of which moves a tenth of the features."""
    factors, X = rng.standard_normal((n, n_factors)), rng.standard_normal((n, p))
    width = p // 10
    for k in range(n_factors):
        signs = rng.choice([-1, 1], width)
        X[:, k * width : (k + 1) * width] += 0.9**k * np.outer(factors[:, k], signs)
    return X, factors


def with_truth(kind, n, p, rng, censoring_scale=2.0):
    """`kind` is "noise", "no signal", "continuum" or "subtypes", with ratios of 1, 3 and 9."""
    X, factors = profiles(n, p, rng, {"noise": 0, "subtypes": 0}.get(kind, 5))
    log_hazard = np.zeros(n)
    if kind == "continuum":
        log_hazard = 0.6 * factors[:, 1] + 0.3 * factors[:, 3]
    if kind == "subtypes":
        subtype = rng.integers(3, size=n)
        X[:, : p // 5] += rng.standard_normal((3, p // 5))[subtype]
        log_hazard = np.log(3) * (subtype - 1)
    return X, survival(log_hazard, rng, censoring_scale)


def confounded(kind, n, p, rng):
    """A clinical factor moves a third of the features and the hazard; nothing else matters."""
    X = profiles(n, p, rng, 2)[0]
    age, level = rng.uniform(30, 80, n), rng.integers(1, 5, n)
    effect = {
        "stage": level - 2.5,
        "centre": np.array([1.2, -1.2, -1.2, 1.2])[level - 1],
        "U-shaped age": ((age - 55) / 15) ** 2 * 1.3 - 1.2,
    }[kind]
    X[:, -(p // 3) :] += 0.7 * np.outer(effect, rng.choice([-1, 1], p // 3))
    return X, survival(0.7 * effect, rng), pd.DataFrame({"level": level, "age": age})


def batches(n, p, rng):
    """Four studies that differ in profile, scale and hazard, with no other signal."""
    X, study = profiles(n, p, rng)[0], np.arange(n) % 4
    X = X * rng.uniform(0.5, 2, 4)[study, None] + 2 * rng.standard_normal((4, p))[study]
    return X, survival(0.7 * (study - 1.5), rng), study


def layers(n, p, rng, lacking=0.0):
    """Three layers that share a factor, and survival that none of them predicts."""
    first, factors = profiles(n, p, rng)
    second = profiles(n, p // 2, rng)[0] + 0.5 * factors[:, :1] * rng.standard_normal(p // 2)
    parts = {"first": first, "second": second, "mutations": 1.0 * (rng.random((n, 40)) < 0.1)}
    for name in ("second", "mutations"):
        parts[name][rng.random(n) < lacking] = np.nan
    return {name: pd.DataFrame(part) for name, part in parts.items()}, survival(np.zeros(n), rng)
