"""Running the command in this process, and a small cohort to run it on."""

import json
import shlex
from contextlib import chdir, redirect_stderr, redirect_stdout
from io import StringIO
from typing import NamedTuple

import numpy as np
import pandas as pd

from hcsnip.cli import main

COHORT = "profiles.csv clinical.csv --time months --event status"
FORMULA = "=1+1"
MARKUP = "<script>alert(1)</script> $x^$"
CLASS = "<b>site</b>"


class Printed(NamedTuple):
    out: str
    err: str

    @property
    def table(self):
        return pd.read_csv(StringIO(self.out), dtype={"sample": str})


def hcsnip(folder, line, status=0):
    out, err = StringIO(), StringIO()
    with chdir(folder), redirect_stdout(out), redirect_stderr(err):
        try:
            code = main(shlex.split(line))
        except SystemExit as stop:
            code = stop.code
    assert code == status, err.getvalue()
    return Printed(out.getvalue(), err.getvalue())


def summary(folder):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads((folder / "summary.json").read_text(), parse_constant=refuse)


def page_text(folder):
    return " ".join((folder / "report.html").read_text("utf-8").split())


def write_cohort(folder, n=90):
    """Two subtypes, of which the second does worse, and far worse in arm 1 than in arm 2."""
    rng = np.random.default_rng(0)
    samples = pd.Index([FORMULA, "007", *(f"P{i}" for i in range(2, n))], name="sample")
    genes = pd.Index([MARKUP, *(f"gene{j}" for j in range(1, 30))], name="gene")
    subtype, arm = np.arange(n) % 2, np.arange(n) // 2 % 3 + 1
    X = rng.normal(size=(n, 30)) + np.outer(subtype, np.r_[6, np.tile([2, -2], 6), np.zeros(17)])
    time = rng.exponential(100 / np.where(subtype, np.where(arm == 1, 30, 5), 1))
    clinical = pd.DataFrame(
        {
            "months": np.minimum(time, 40).round(2),
            "status": (time < 40).astype(int),
            "arm": arm,
            "age": rng.integers(40, 80, n),
            "stage": rng.choice(["1", "2", "X"], n),
            "centre": rng.choice(["north", "south"], n),
            CLASS: np.where(np.arange(n) < 7, None, np.array(["left", MARKUP])[subtype]),
        },
        samples,
    )
    clinical.iloc[-1, 0] = -1
    X = pd.DataFrame(X, samples, genes).round(3)
    X.T.to_csv(folder / "profiles.csv")
    X.iloc[[5, 2]].T.to_csv(folder / "new.csv")
    clinical.sample(frac=1, random_state=0).to_csv(folder / "clinical.csv")
    clinical = clinical.iloc[:-1]
    y = pd.DataFrame({"time": clinical["months"], "event": clinical["status"] == 1})
    return X.iloc[:-1], y, clinical
