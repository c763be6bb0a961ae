"""Time sparse clustering and the power curve beside their peers, on one core, warm.

python benchmarks/companions_speed.py [--rscript PATH]

The sparse rows need R with the sparcl package, and take it a minute or two.
"""

import argparse
import shutil
import subprocess
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

import hcsnip
from hcsnip import power

N, P, K, S = 200, 2000, 3, 6
EFFECTS, REPEATS = np.arange(1, 21) / 10, 12
SPARCL = f"""
library(sparcl)
x <- matrix(readBin(commandArgs(TRUE)[1], "double", {N * P}), {N}, byrow = TRUE)
cpu <- function(task) sum(system.time(task)[1:2])
set.seed(0)
tuned <- function() {{
  s <- KMeansSparseCluster.permute(x, {K}, silent = TRUE)$bestw
  KMeansSparseCluster(x, {K}, s, silent = TRUE)
}}
invisible(gc(reset = TRUE))
tree <- cpu(HierarchicalSparseCluster(x, wbound = {S}, silent = TRUE))
memory <- gc()
one <- cpu(KMeansSparseCluster(x, {K}, {S}, silent = TRUE))
cat("\\n", one, cpu(tuned()), tree, sum(memory[, ncol(memory)]))
"""


def cpu_seconds(task, repeats=5):
    """The best of a few runs, the first of which warms up."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        task()
        seconds.append(time.process_time() - start)
    return min(seconds)


def peak_megabytes(task):
    tracemalloc.start()
    task()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def sparcl_figures(rscript, X):
    if rscript is None:
        return [np.nan] * 4
    with tempfile.TemporaryDirectory() as folder:
        script, data = Path(folder, "time.R"), Path(folder, "x.bin")
        script.write_text(SPARCL)
        X.tofile(data)
        output = subprocess.check_output([rscript, script, data], text=True)
    return [float(word) for word in output.split()[-4:]]


def scikit_learn_curve(design):
    rng = np.random.default_rng(0)
    for repeat in range(REPEATS):
        noise = design.noise(rng)
        for effect in EFFECTS:
            model = KMeans(design.n_clusters, n_init=8, random_state=repeat)
            found = model.fit_predict(noise + effect * design.means[design.subtypes])
            power.misclassification(design.subtypes, found)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rscript", default=shutil.which("Rscript"), help="default: from PATH")
    rscript = parser.parse_args().rscript
    X, _ = power.Design(N, P, K, 20, r=0).simulate(1.5, random_state=0)
    design = power.Design(signature="overlapping", correlation="ar1")
    serial = {"random_state": 0, "n_jobs": 1}

    def tree():
        hcsnip.sparse_linkage(X, S)

    with threadpool_limits(1):
        ours = [
            cpu_seconds(lambda: hcsnip.SparseKMeans(K, S, **serial).fit(X)),
            cpu_seconds(lambda: hcsnip.SparseKMeans(K, **serial).fit(X)),
            cpu_seconds(tree),
            peak_megabytes(tree),
            cpu_seconds(lambda: power.error_curve(design, EFFECTS, n_repeats=REPEATS, **serial)),
        ]
        peers = [*sparcl_figures(rscript, X), cpu_seconds(lambda: scikit_learn_curve(design), 2)]
    tasks = [
        (f"Sparse k-means, {N} × {P:,}, K = {K}, s = {S}", "sparcl", "s"),
        ("The same with default tuning", "sparcl", "s"),
        (f"Sparse tree, {N} × {P:,}, s = {S}", "sparcl", "s"),
        ("Its peak working memory", "sparcl", "MB"),
        (
            f"Power curve, 100 × 1,129, {REPEATS} repeats × {len(EFFECTS)} effects",
            "scikit-learn",
            "s",
        ),
    ]
    print("| Task | hcsnip | Peer | Ratio |\n|---|---|---|---|")
    for (task, name, unit), own, peer in zip(tasks, ours, peers, strict=True):
        beside = f"{peer:,.4g} {unit} | {peer / own:.0f}×" if peer > 0 else "not run | "
        print(f"| {task} | {own:.3g} {unit} | {name} {beside} |")


if __name__ == "__main__":
    main()
