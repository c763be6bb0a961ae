"""Small made-up cohorts for the tests of joining."""

import numpy as np
import pandas as pd

from hcsnip.readers import read_cohort


def profiles(samples, features=("TP53", "MYC")):
    """The first feature is the sample's position, plus a half."""
    values = np.arange(len(samples))[:, None] + 0.5 / np.arange(1, len(features) + 1)
    return pd.DataFrame(values, list(samples), list(features))


def patients(n, seed=0, **columns):
    rng = np.random.default_rng(seed)
    outcome = {"t": 10 + rng.permutation(n) * 7, "e": np.arange(n) % 2}
    return pd.DataFrame({"id": [f"S{i:03}" for i in range(n)], **outcome, **columns})


def rows(header, *lines):
    """A table of text from lines of words, where a dot is a blank."""
    return pd.DataFrame([line.split() for line in lines], columns=header.split())


def read(X, table, **options):
    """`X` may be None, for a profile for each identifier."""
    X = profiles(table["id"].unique()) if X is None else X
    outcome = {} if "start" in options else {"time": "t", "event": "e"}
    return read_cohort(X, table, **{**outcome, **options})


def outcomes(cohort):
    return {name: (time, event) for name, time, event in cohort.y.itertuples()}


def reasons(cohort):
    return dict(zip(cohort.excluded["sample"], cohort.excluded["reason"], strict=True))
