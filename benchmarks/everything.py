"""Time every public function, estimator method, figure and subcommand, with peak memory.

python benchmarks/everything.py [small] [usual] [large] [shapes]

Each cohort runs in a process of its own. Memory is the rise over what was held before the call.
"""

import io
import os
import subprocess
import sys
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import matplotlib
import numpy as np
from measuring import header, row, seconds_and_peak

import hcsnip as h
from hcsnip import datasets, plots, power

# Patients, features, and the permutations (or resamples) of each test.
SIZES = {"small": (60, 200, 99), "usual": (500, 20_000, 19), "large": (5_000, 20_000, 2)}
SEED = 77


def r_functions(data, nperm, kept):
    expr, time, status = data.expr, data.surv_time, data.status
    n, half = len(time), len(time) // 2
    minclus = max(4, n // 40)
    cl = kept["cl"] = yield "HCsnipper", partial(h.HCsnipper, expr, minclus=minclus)
    kept["g2"] = yield "measure", partial(h.measure, cl.admissible, cl.dis)
    kept["bic"] = yield "surv_measure", partial(h.surv_measure, cl.admissible, time, status)
    r = kept["r"] = yield (
        "perm_test (1,000)",
        partial(h.perm_test, cl, time, status, random_state=0),
    )
    known, later = (
        (r.best[part], time[part], status[part]) for part in (np.s_[:half], np.s_[half:])
    )
    yield "cluster_pred", partial(h.cluster_pred, expr, *known, range(half, n))
    yield (
        "RSF_eval",
        partial(
            h.RSF_eval,
            *(data.clinical.subtype[:half], *known[1:]),
            data.clinical.subtype[half:],
            *later[1:],
        ),
    )
    kept["entropy"] = yield "EnvioPlot", partial(h.EnvioPlot, expr, parti=r.best)
    arms = (data.clinical.arm == arm for arm in "AB")
    options = {"minclus": minclus, "surv_time": time, "status": status}
    t = yield "TwoHC_assign", partial(h.TwoHC_assign, expr, *arms, expr.iloc[:, :50], **options)
    kept["two"] = yield "TwoHC_perm*", partial(h.TwoHC_perm, t, nperm)


def estimators(data, nperm, kept):
    X, y, arm = data.X, data.y, data.clinical.arm
    model = kept["model"] = yield "SurvivalSnipper.fit", partial(h.SurvivalSnipper().fit, X, y)
    for method in ("summary", "curves"):
        yield f"… {method}", getattr(model, method)
    for method in ("predict", "predict_risk", "predict_survival_function", "margins", "markers"):
        yield f"… {method}", partial(getattr(model, method), X)
    for method in ("score", "validate", "cross_validate"):
        yield f"… {method}", partial(getattr(model, method), X, y)
    kept["stability"] = yield "… stability*", partial(model.stability, X, y, n_resamples=nperm)
    yield "… save", partial(model.save, "model.json")
    yield "load_model", partial(h.load_model, "model.json")
    yield "permutation_test*", partial(h.permutation_test, model, X, y, n_permutations=nperm)
    choice = yield "TreatmentSelector.fit", partial(h.TreatmentSelector().fit, X, y, arm)
    yield "… recommend", partial(choice.recommend, X)
    yield "… cross_validate (arms)", partial(choice.cross_validate, X, y, arm)
    yield (
        "permutation_test (arms)*",
        partial(h.permutation_test, choice, X, y, arm=arm, n_permutations=nperm),
    )


def companions(data, nperm, kept):
    X, subtype, (n, p) = data.X, data.clinical.subtype, data.X.shape
    kept["pqa"] = yield "pqa", partial(h.pqa, subtype.to_numpy(), kept["cl"].hc)
    sparse = kept["sparse"] = yield (
        "SparseKMeans.fit, one s",
        partial(h.SparseKMeans(3, s=6).fit, X),
    )
    yield "… predict (sparse)", partial(sparse.predict, X)
    yield "sparse_linkage", partial(h.sparse_linkage, X, 6)
    yield (
        "evaluate_sparse_kmeans, 500 features",
        partial(h.evaluate_sparse_kmeans, X.iloc[:, :500], subtype, s=[3, 6], choose="accuracy"),
    )
    yield "prepare_metabolites", partial(h.prepare_metabolites, np.exp(X))
    kept["markers"] = yield "evaluate_markers", partial(h.evaluate_markers, X, subtype > 1)
    design = power.Design(n_samples=n, n_features=min(p, 1129), n_clusters=3)
    kept["curve"] = yield "power.error_curve", partial(power.error_curve, design)
    yield "power.sample_size", partial(power.sample_size, design, 1.0, [n])
    kept["counts"] = yield (
        "power.count_curve, 2 cohorts",
        partial(power.count_curve, design, [2.0], n_repeats=2),
    )
    yield "power.choose_k, 500 features", partial(power.choose_k, X.iloc[:, :500])
    yield "power.standardize", partial(power.standardize, np.exp(X), subtype == 1)
    kept["power"] = yield (
        "power.survival_power, 2 cohorts",
        partial(
            power.survival_power,
            design,
            1.0,
            [1, 2, 4],
            [n],
            n_repeats=2,
            alpha=0.5,
            n_permutations=nperm,
        ),
    )


def figures(data, nperm, kept):
    model, two = kept["model"], kept["two"]
    labels = {"survival_label": "BIC", "quality_label": "g2"}
    drawings = {
        "snipped_tree": partial(plots.snipped_tree, model.linkage_, model.labels_, data.X),
        "kaplan_meier": partial(plots.kaplan_meier, data.surv_time, data.status, model.labels_),
        "candidate_scores": partial(
            plots.candidate_scores, kept["bic"], kept["g2"], kept["r"].best_index, **labels
        ),
        "hazard_ratios": partial(plots.hazard_ratios, model.summary()),
        "stability": partial(plots.stability, kept["stability"].per_patient),
        "entropy_violins": partial(plots.entropy_violins, kept["entropy"], kept["r"].best),
        "the three of TwoHC_perm": two.plot,
        "feature_weights": partial(plots.feature_weights, kept["sparse"].selected()),
        "the five of the companions' results": lambda: [
            kept[name].plot() for name in ("pqa", "markers", "curve", "counts", "power")
        ],
    }
    for name, draw in drawings.items():
        yield (
            f"plots: {name}",
            lambda draw=draw: [
                each.savefig(io.BytesIO(), format="pdf") for each in np.ravel(draw())
            ],
        )


def files(data, nperm, kept):
    import pyarrow
    import pyarrow.csv

    pyarrow.csv.write_csv(
        pyarrow.Table.from_pandas(data.expr.round(2).reset_index(), preserve_index=False), "x.csv"
    )
    data.clinical.to_csv("y.csv")
    yield "read_cohort", partial(h.read_cohort, "x.csv", "y.csv", time="time", event="event")
    yield "read_profiles", partial(h.read_profiles, "x.csv", features=data.X.columns)
    cohort = f"x.csv y.csv --time time --event event --permutations {max(nperm, 19)}"
    for name, arguments in {
        "fit": f"{cohort} --out fit",
        "predict": "fit/model.json x.csv",
        "treat": f"{cohort} --arm arm --out treat",
        "pqa": "x.csv y.csv --column subtype",
        "sparse": "x.csv --clusters 3 --s 6 --orientation samples-in-columns",
        "markers": "x.csv y.csv --column subtype --control 1",
        "power": f"--samples {len(data.X)}",
    }.items():
        command = [sys.executable, "-m", "hcsnip", name, *arguments.split()]
        yield f"hcsnip {name}", partial(subprocess.run, command, check=True, capture_output=True)


def shaped(shape, n=500, p=20_000):
    data = datasets.simulate_cohort(
        n, p, separation=0.3, treatment_ratios=(2, 1, 0.5), random_state=SEED
    )
    X, clinical = data.X, data.clinical
    if shape == "chain-like":
        # Two arms along which each patient lies further out than the last.
        steps = np.arange(n)
        X = (
            X.mul(1.01**steps, axis=0) / 100
            + np.outer(steps % 2 - 0.5, np.sign(X.iloc[0])) * 1.01**n / 50
        )
    elif shape == "heavily tied":
        X, clinical = (
            (X.iloc[:, ::500] > 0) * 1.0,
            clinical.assign(time=np.ceil(clinical.time / 24)),
        )
    return datasets.Dataset(shape, X, clinical)


def measure_all(groups, data, nperm):
    kept, results, last = {}, {}, [None]
    for group in groups:
        tasks, last[0] = group(data, nperm, kept), None
        try:
            while True:
                name, task = tasks.send(last.pop())
                before = seconds_and_peak(lambda: None)[1]
                taken, peak = seconds_and_peak(lambda task=task: last.append(task()))
                results[name] = (
                    f"{taken:.2g} s, {max(peak - before, 0):,.0f} MB"
                    if taken < 10
                    else f"{taken:.0f} s, {max(peak - before, 0):,.0f} MB"
                )
                print(data.X.shape, name, results[name], file=sys.stderr, flush=True)
        except StopIteration:
            last.append(None)
    return results


def one_cohort(name):
    warnings.simplefilter("ignore")
    matplotlib.use("Agg")
    groups = (r_functions, estimators, companions, figures, files)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        measure_all(
            groups[:-1], shaped("balanced", 60, 200), 2
        )  # loads libraries and compiled code
        if name not in SIZES:
            return measure_all(groups[:2], shaped(name), SIZES["usual"][2])
        n, p, nperm = SIZES[name]
        return measure_all(groups, shaped("balanced", n, p), nperm)


def table(names):
    columns = []
    for name in names:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            columns.append(pool.submit(one_cohort, name).result())
    header("Call", *names)
    for call in columns[0]:
        row(call, *(column[call] for column in columns))


if __name__ == "__main__":
    chosen = sys.argv[1:] or [*SIZES, "shapes"]
    if sizes := [name for name in chosen if name in SIZES]:
        table(sizes)
    if "shapes" in chosen:
        table(["chain-like", "heavily tied"])
