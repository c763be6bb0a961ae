"""New patients, two treatments and the estimators: python benchmarks/estimator_speed.py"""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import cohorts
import numpy as np
from measuring import header, row, seconds, seconds_and_peak

import hcsnip as h
from hcsnip.datasets import simulate_cohort


def r_functions():
    X, y = cohorts.load("gbm")
    training = np.r_[:30, 60:90]
    outcome = {"surv_time": y.time.iloc[training], "status": y.event.iloc[training]}
    new = X.drop(X.index[training]).T
    assign = partial(h.TwoHC_assign, X.iloc[training].T, range(30), range(30, 60), new, **outcome)
    row("`TwoHC_assign`, glioblastoma", seconds(assign), "0.05")
    row("`TwoHC_perm`, 1,000 permutations", seconds(partial(h.TwoHC_perm, assign(), 1000)), "2")
    data = simulate_cohort(1000, 20_000, random_state=0)
    known = data.clinical[:500]
    arguments = data.expr, known.subtype, known.time, known.event, range(500, 1000)
    for method in ("conc", "average", "centroid", "ward"):
        taken = seconds(partial(h.cluster_pred, *arguments, method=method))
        row(
            f"`cluster_pred`, `{method}`, 500 + 500 × 20,000",
            taken,
            "5" if method == "ward" else "1",
        )
    model = h.SurvivalSnipper().fit(data.X[:500], data.y[:500])
    row("`predict`, 1,000 × 20,000", seconds(partial(model.predict, data.X)), "0.2")


def estimator(X, y, fit_target, test_target):
    shape, model = f"{X.shape[0]:,} × {X.shape[1]:,}", h.SurvivalSnipper()
    test = partial(h.permutation_test, model, X, y, random_state=0)
    if test_target:
        row(f"`fit`, {shape}", seconds(partial(model.fit, X, y), 5), fit_target)
        row(f"`permutation_test`, {shape}", seconds(test, 1), test_target)
        return
    taken, peak = seconds_and_peak(partial(model.fit, X, y))
    row(f"`fit`, {shape}", f"{taken:.1f}, peak {peak / 1000:.1f} GB with the input", fit_target)
    few, more = (seconds(partial(test, n_permutations=count), 1) for count in (2, 10))
    row(f"`permutation_test`, {shape}, each permutation", (more - few) / 8, "")


def simulated(n, *targets):
    data = simulate_cohort(n, 20_000, separation=0.3, random_state=0)
    h.SurvivalSnipper().fit(data.X.iloc[:50, :50], data.y[:50])
    estimator(data.X, data.y, *targets)


def pooled_and_layered():
    data = simulate_cohort(5000, 20_000, separation=0.3, random_state=0)
    fit = partial(h.SurvivalSnipper().fit, data.X, data.y)
    plain, pooled = (seconds(partial(fit, batch=b), 1) for b in (None, np.arange(5000) // 500))
    row(
        "`fit`, 10 studies of 500 × 20,000",
        f"{pooled:.1f}, {pooled / plain:.2f}× a plain fit",
        "1.3×",
    )
    X, y = data.X.iloc[:300, :3500], data.y[:300]
    layers = {f"layer {i}": X.iloc[:, i::5] for i in range(5)}
    row(
        "`fit` and `predict`, five layers, 300 × 3,500",
        seconds(lambda: h.SurvivalSnipper().fit(layers, y).predict(layers), 5),
        "0.2",
    )


def wide_layers():
    widths = (20_000, 25_000, 1000, 200)
    parts = [simulate_cohort(1000, p, separation=0.3, random_state=0) for p in widths]
    layers = {f"layer {i}": part.X for i, part in enumerate(parts)}
    h.SurvivalSnipper().fit({name: X.iloc[:50, :50] for name, X in layers.items()}, parts[0].y[:50])
    before = seconds_and_peak(lambda: None)[1]
    taken, peak = seconds_and_peak(partial(h.SurvivalSnipper().fit, layers, parts[0].y))
    times = 1 + (peak - before) / (8e-3 * sum(widths))
    row(
        "`fit`, four layers, 1,000 × 46,200",
        f"{taken:.1f}, {times:.1f}× the input's memory",
        "5, 3×",
    )


if __name__ == "__main__":
    header("Task", "Seconds", "Target")
    # First and in a process of its own, so that no other task counts in its memory.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(simulated, 5000, "15, 3 GB", None).result()
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(wide_layers).result()
    pooled_and_layered()
    simulated(500, "0.5", "no slower than 0.1.0")
    estimator(*cohorts.load("leukemia"), "0.1", "5× faster than 0.1.0")
    r_functions()
