"""Time every public function, estimator method, figure and subcommand, with peak memory.

python benchmarks/everything.py [small] [usual] [large] [chain-like] [tied] [few-events]

Each cohort runs in a process of its own. Memory is the rise over what was held before the call.
"""

import io
import os
import subprocess
import sys
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import cohorts
import matplotlib
import numpy as np
from measuring import header, row, seconds_and_peak, signal_times

import hcsnip as h
from hcsnip import datasets, plots, power, readers, tables

# Patients, features, and the permutations or resamples of the calls marked *.
SIZES = {"small": (60, 200, 19), "usual": (500, 20_000, 19), "large": (5_000, 20_000, 2)}
SHAPES = ("chain-like", "tied", "few-events")


class Cohort:
    """One cohort, the results that later calls need, and the measurements so far."""

    def __init__(self, name):
        self.n, self.p, self.nperm = SIZES.get(name, SIZES["usual"])
        data = datasets.simulate_cohort(
            self.n, self.p, separation=0.3, treatment_ratios=(2, 1, 0.5), random_state=77
        )
        X, clinical, self.metric, self.linkage = data.X, data.clinical, "cor", "ward"
        if name == "chain-like":
            # Blocks of 12 patients, each further out than the last, on either side of the origin.
            block = np.arange(self.n) // 12
            X = X.add((-1) ** block * (5000 + 2 * block**2), axis=0)
            self.metric, self.linkage = "euclidean", "single"
        elif name == "tied":
            X, self.metric = (X.iloc[:, ::500] > 0) * 1.0, "manhattan"
            clinical = clinical.assign(time=np.ceil(clinical.time / 24))
        elif name == "few-events":
            clinical = clinical.assign(event=clinical.event & (np.arange(self.n) % 25 == 0))
        self.data, self.kept, self.measured = datasets.Dataset(name, X, clinical), {}, {}
        self.longest_deaf = 0.0

    def __call__(self, name, function, *args, **options):
        def task():
            self.kept[name] = function(*args, **options)

        before = seconds_and_peak(lambda: None)[1]
        with signal_times() as moments:
            taken, peak = seconds_and_peak(task)
        deaf = np.diff(moments).max()
        self.longest_deaf = max(self.longest_deaf, deaf)
        self.measured[name] = f"{float(f'{taken:.2g}'):g} s, {max(peak - before, 0):,.0f} MB"
        print(self.data.name, name, self.measured[name], f"(Ctrl-C {deaf:.1f} s)", file=sys.stderr)
        return self.kept[name]


def r_functions(run):
    expr, time, status = run.data.expr, run.data.surv_time, run.data.status
    tree = {"dis_method": run.metric, "link_method": run.linkage, "minclus": max(4, run.n // 40)}
    cl = run("HCsnipper", h.HCsnipper, expr, **tree)
    gappy = expr.iloc[: 10_000_000 // run.n]
    gappy = gappy.mask(np.random.default_rng(0).random(gappy.shape) < 0.02)
    run("… with 2% gaps‡", h.HCsnipper, gappy, **tree)
    run("measure", h.measure, cl.admissible, cl.dis)
    run("surv_measure", h.surv_measure, cl.admissible, time, status)
    best = run("perm_test, 1,000 permutations", h.perm_test, cl, time, status, random_state=0).best
    half, subtype = run.n // 2, run.data.clinical.subtype
    known, later = ((subtype[s], time[s], status[s]) for s in (np.s_[:half], np.s_[half:]))
    run("cluster_pred", h.cluster_pred, expr, *known, range(half, run.n))
    run("RSF_eval", h.RSF_eval, *known, *later)
    run("EnvioPlot", h.EnvioPlot, expr, parti=best)
    arms, new = (run.data.clinical.arm == arm for arm in "AB"), expr.iloc[:, :50]
    t = run("TwoHC_assign", h.TwoHC_assign, expr, *arms, new, **tree, surv_time=time, status=status)
    run("TwoHC_perm*", h.TwoHC_perm, t, run.nperm)


def estimators(run):
    X, y, arm = run.data.X, run.data.y, run.data.clinical.arm
    tree, test = {"metric": run.metric, "linkage": run.linkage}, {"n_permutations": run.nperm}
    model = run("SurvivalSnipper.fit", h.SurvivalSnipper(**tree).fit, X, y)
    for arguments, methods in [
        ((), "summary curves"),
        ((X,), "predict predict_risk risk_score predict_survival_function margins markers panel"),
        ((X, y), "score cross_validate"),
        ((2 * X.iloc[:, ::2] + 1,), "adapt"),
        (("model.json",), "save"),
    ]:
        for method in methods.split():
            run(f"… {method}", getattr(model, method), *arguments)
    run("… stability*", model.stability, X, y, n_resamples=run.nperm)
    run("… validate", run("load_model", h.load_model, "model.json").validate, X, y)
    cuts = {"a": X.iloc[:, : X.shape[1] // 2], "b": X.iloc[: run.n * 4 // 5, X.shape[1] // 2 :]}
    layered = run("fit, two layers", h.SurvivalSnipper(**tree).fit, cuts, y)
    run("… predict, one layer", layered.predict, {"a": cuts["a"]})
    run("fit, five batches", h.SurvivalSnipper(**tree).fit, X, y, batch=np.arange(run.n) % 5)
    run("permutation_test*", h.permutation_test, model, X, y, **test)
    choice = h.TreatmentSelector(h.SurvivalSnipper(features="variance", **tree))
    run("TreatmentSelector.fit", choice.fit, X, y, arm)
    run("… recommend", choice.recommend, X)
    run("… predict, arms", choice.predict, X)
    run("… summary, arms", choice.summary)
    run("… save, arms", choice.save, "arms.json")
    run("… cross_validate, arms", choice.cross_validate, X, y, arm)
    run("permutation_test, arms*", h.permutation_test, choice, X, y, arm=arm, **test)


def paper_tables(run):
    X, y, model = run.data.X, run.data.y, run.kept["SurvivalSnipper.fit"]
    labels, known = model.held_out_labels_, run.data.clinical[["arm"]].assign(gene=X.iloc[:, -1])
    for name in ("cox_regression", "pairwise_comparisons", "proportional_hazards"):
        run(f"tables.{name}", getattr(tables, name), labels, y, covariates=known)
    for name in ("survival_curves", "median_survival", "survival_at"):
        run(f"tables.{name}", getattr(tables, name), labels, y)
    run("tables.added_value", tables.added_value, run.kept["… predict_risk"], y, known)
    run("tables.time_dependent_auc", tables.time_dependent_auc, run.kept["… risk_score"], y)
    run("tables.calibration", tables.calibration, run.kept["… cross_validate"].survival, y)
    run("tables.characteristics", tables.characteristics, labels, known)
    ranked = run("tables.ranked_markers", tables.ranked_markers, labels, X)
    sets = {f"set {i}": list(X.columns[i :: X.shape[1] // 20]) for i in range(X.shape[1] // 20)}
    run("tables.enrichment", tables.enrichment, ranked, sets)


def companions(run):
    X, subtype = run.data.X, run.data.clinical.subtype
    few, raw = X.iloc[:, :500], np.exp(X)
    run("pqa", h.pqa, subtype.to_numpy(), run.kept["HCsnipper"].hc)
    sparse = run("SparseKMeans.fit, one s", h.SparseKMeans(3, s=6).fit, X)
    run("… predict, sparse", sparse.predict, X)
    run("… transform", sparse.transform, X)
    run("SparseKMeans.fit, tuned*", h.SparseKMeans(3, n_permutations=run.nperm).fit, X)
    run("sparse_linkage", h.sparse_linkage, X, 6)
    run("… absolute†", h.sparse_linkage, few, 6, dissimilarity="absolute")
    run("… tuned*†", h.sparse_linkage, few, "gap", n_permutations=run.nperm)
    run("evaluate_sparse_kmeans†", h.evaluate_sparse_kmeans, few, subtype, s=6, n_splits=2)
    run("prepare_metabolites", h.prepare_metabolites, raw)
    run("evaluate_markers†", h.evaluate_markers, few, subtype > 1)
    run("power.standardize", power.standardize, raw, subtype == 1)
    run("power.choose_k†", power.choose_k, few)
    design, two = power.Design(run.n, few.shape[1], 3), {"n_repeats": 2}
    run("datasets.simulate_cohort", datasets.simulate_cohort, run.n, run.p)
    run("power.Design.simulate†", design.simulate, 1.0)
    run("power.misclassification", power.misclassification, subtype, sparse.labels_)
    run("power.error_curve†", power.error_curve, design, **two)
    run("power.sample_size†", power.sample_size, design, 1.0, [run.n], **two)
    run("power.count_curve†", power.count_curve, design, [2.0], **two)
    study = {"n_samples": [run.n], "alpha": 0.5, "n_permutations": run.nperm, **two}
    run("power.survival_power*†", power.survival_power, design, 1.0, [1, 2, 4], **study)


def figures(run):
    def draw(name, function, *args, **options):
        run(
            f"figure: {name}",
            lambda: function(*args, **options).savefig(io.BytesIO(), format="pdf"),
        )

    kept, data = run.kept, run.data
    model, result = kept["SurvivalSnipper.fit"], kept["perm_test, 1,000 permutations"]
    scores = kept["surv_measure"], kept["measure"], result.best_index
    draw("snipped_tree", plots.snipped_tree, model.linkage_, model.labels_, data.X)
    draw("kaplan_meier", plots.kaplan_meier, data.surv_time, data.status, model.labels_)
    draw(
        "candidate_scores",
        plots.candidate_scores,
        *scores,
        survival_label="BIC",
        quality_label="g2",
    )
    draw("hazard_ratios", plots.hazard_ratios, model.summary())
    draw("stability", plots.stability, kept["… stability*"].per_patient)
    test = kept["permutation_test*"]
    draw("permutation_null", plots.permutation_null, test.null_distribution, test.statistic)
    draw("entropy_violins", plots.entropy_violins, kept["EnvioPlot"], result.best)
    draw("feature_weights", plots.feature_weights, kept["SparseKMeans.fit, one s"].selected())
    draw("sparse_path", h.SparseKMeans(3).path(data.X.iloc[:, :100], [2, 4, 8]).plot)
    for name, outcome in list(kept.items()):
        if type(outcome).__module__.startswith("hcsnip") and hasattr(outcome, "plot"):
            draw(f"of {name.rstrip('*†')}", outcome.plot)


def commands(run):
    """Files hold at most 2,000 features of the large cohort, which has ten times the patients."""
    run.data.expr[: 10_000_000 // run.n].round(2).to_csv("x.csv", index_label="gene")
    run.data.clinical.to_csv("y.csv")
    os.makedirs("alone", exist_ok=True)
    run("read_cohort‡", h.read_cohort, "x.csv", "y.csv", time="time", event="event")
    run("read_profiles‡", h.read_profiles, "x.csv")
    run("readers.join_profiles‡", readers.join_profiles, "x.csv", "y.csv")
    table = run("readers.read_table", readers.read_table, "y.csv")
    run("readers.pick_column", readers.pick_column, table, "time")
    cohort = "x.csv y.csv --time time --event event --permutations 19"
    for name, arguments in {
        "fit": f"{cohort} --out fit",
        "predict": "fit/model.json x.csv",
        "adapt": "fit/model.json x.csv --out alone/model.json",
        "panel": "fit/model.json x.csv --size 50 --out alone/panel.json",
        "validate": "alone/model.json x.csv y.csv --time time --event event --out validate",
        "treat": f"{cohort} --arm arm --out treat",
        "pqa": "x.csv y.csv --column subtype",
        "sparse": "x.csv --clusters 3 --s 6",
        "markers": "x.csv y.csv --column subtype --control 1",
        "power": f"--samples {run.n} --repeats 2",
    }.items():
        command = [sys.executable, "-m", "hcsnip", name, *arguments.split()]
        run(f"hcsnip {name}‡", subprocess.run, command, check=True, capture_output=True)


def examples(run):
    """These bring their own data."""
    run("datasets.load_breast_cancer", datasets.load_breast_cancer)
    run("datasets.load_leukemia", cohorts.load, "leukemia")
    run("datasets.load_glioblastoma", cohorts.load, "gbm")
    run("datasets.write_example", datasets.write_example, "example")
    command = [sys.executable, "-m", "hcsnip", "demo"]
    run("hcsnip demo", subprocess.run, command, check=True, capture_output=True)


def measure(name):
    warnings.simplefilter("ignore")
    matplotlib.use("Agg")
    groups = (r_functions, estimators, paper_tables, companions, figures, commands)
    groups = groups[: 2 if name in SHAPES else None]
    groups += (examples,) * (name == "small")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        # The first pass loads libraries and compiled code.
        for run, chosen in ((Cohort("small"), groups[:5]), (Cohort(name), groups)):
            for group in chosen:
                group(run)
    return run.measured | {"Longest wait for Ctrl-C": f"{run.longest_deaf:.1f} s"}


if __name__ == "__main__":
    columns = {}
    for name in sys.argv[1:] or (*SIZES, *SHAPES):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            columns[name] = pool.submit(measure, name).result()
    header("Call", *columns)
    for call in max(columns.values(), key=len):
        row(call.replace("*", r"\*"), *(column.get(call, "") for column in columns.values()))
