"""From the matrix to the corrected p-value, beside the peers: python benchmarks/snipping_speed.py

The R row needs Rscript with the survival package. Peers are timed on a sample of the candidates.
"""

import shutil
import subprocess
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import cohorts
import numpy as np
import pandas as pd
from measuring import header, row, seconds, seconds_and_peak

import hcsnip as h

NPERM = 1000
R_LOOP = """
library(survival)
d <- as.matrix(read.csv(commandArgs(TRUE)[1]))
y <- Surv(d[, 1], d[, 2]); control <- coxph.control()
designs <- lapply(3:ncol(d), function(j) outer(d[, j], 2:max(d[, j]), "==") * 1)
fit <- function(x) coxph.fit(x, y, NULL, NULL, NULL, control, NULL, "efron", NULL, FALSE)
loop <- function() for (x in designs) fit(x)
cat(min(replicate(5, system.time(loop())[[3]])) / length(designs))
"""


def job(X, y, candidates="hcsnip", **options):
    cl = h.HCsnipper(X.T, minclus=5, candidates=candidates)
    h.perm_test(cl, y.time, y.event, nperm=NPERM, random_state=0, **options)
    return len(cl.admissible)


def in_fresh_process(X, y):
    count = job(X, y)
    runs = [seconds_and_peak(partial(job, X, y)) for _ in range(10 if count < 10**4 else 2)]
    return count, min(run[0] for run in runs), max(run[1] for run in runs)


def peer_seconds(X, y):
    """Seconds a fit."""
    from lifelines import CoxPHFitter
    from sksurv.linear_model import CoxPHSurvivalAnalysis
    from sksurv.util import Surv

    admissible = h.HCsnipper(X.T, minclus=5).admissible
    labels = np.asarray(admissible)
    few = [
        pd.get_dummies(r, drop_first=True, dtype=float).rename(columns=str).set_axis(y.index)
        for r in labels[::130]
    ]
    outcome = Surv.from_dataframe("event", "time", y)
    peers = {
        "lifelines": seconds(lambda: [CoxPHFitter().fit(x.join(y), "time", "event") for x in few])
        / len(few),
        "scikit-survival": seconds(
            lambda: [CoxPHSurvivalAnalysis(ties="efron").fit(x, outcome) for x in few]
        )
        / len(few),
        "A compiled fit on one core (`surv_measure`)": seconds(
            partial(h.surv_measure, admissible, y.time, y.event, n_jobs=1)
        )
        / len(labels),
    }
    if shutil.which("Rscript"):
        with tempfile.NamedTemporaryFile(suffix=".csv") as file:
            pd.DataFrame(np.column_stack([y.astype(float), labels.T])).to_csv(
                file.name, index=False
            )
            printed = subprocess.check_output(
                ["Rscript", "-e", R_LOOP.strip().replace("\n", ";"), file.name]
            )
        peers["R's `coxph.fit`"] = float(printed)
    return peers, len(labels) * (NPERM + 1)


def main():
    warnings.simplefilter("ignore")
    data = {name: cohorts.load(name) for name in ("leukemia", "chop", "brca")}
    job(*data["leukemia"])  # fills the compile cache
    header(
        "Cohort",
        "Candidates",
        "Seconds",
        "Peak MB",
        "Target",
        "AIC",
        "3 strata",
        "`contiguous`",
        "`fixed`",
    )
    for (name, (X, y)), target in zip(
        data.items(), ("0.15 s, 300 MB", "3 s", "30 s, 2 GB"), strict=True
    ):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            count, taken, peak = pool.submit(in_fresh_process, X, y).result()
        variants = [
            {"method": "AIC"},
            {"strata": np.arange(len(y)) % 3},
            {"candidates": "contiguous"},
            {"candidates": "fixed"},
        ]
        others = [
            seconds(partial(job, X, y, **v), 3 if name == "leukemia" else 1) for v in variants
        ]
        row(name, f"{count:,}", taken, peak, target, *others)

    ours = seconds(partial(job, *data["leukemia"]), 10)
    peers, n_fits = peer_seconds(*data["leukemia"])
    header("Fitting every leukemia candidate with", "µs a fit", "Times slower than hcsnip")
    for name, each in peers.items():
        row(name, each * 1e6, each * n_fits / ours)

    header("Index", "Seconds for all BRCA candidates")
    cl = h.HCsnipper(data["brca"][0].T, minclus=5)
    from hcsnip.kernels.quality import INDICES

    for index in INDICES:
        row(index, seconds(partial(h.measure, cl.admissible, cl.dis, cl.dat, index), 2))

    from scipy.cluster.hierarchy import ward
    from scipy.spatial.distance import squareform

    X = np.random.default_rng(0).standard_normal((20_000, 2_000))
    bare = seconds(lambda: ward(squareform(1 - np.corrcoef(X.T), checks=False)))
    header("2,000 × 20,000", "Seconds")
    row("`HCsnipper` (target: twice the next row)", seconds(partial(h.HCsnipper, X)))
    row("NumPy's correlation and SciPy's linkage", bare)


if __name__ == "__main__":
    main()
