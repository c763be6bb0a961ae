"""Reproduce the published tables of the power analysis and of the sparse k-means lipid study.

python benchmarks/companions_published.py [--lipids FILE] [--survival]

FILE is the discovery series of MetaboLights MTBLS92 as CSV, with the columns SampleID, Menopause,
Timepoint and one for each lipid. --survival adds a check of `survival_power`'s pooled shuffles.
"""

import argparse
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import hcsnip
from hcsnip import power

EXPECTED = Path(__file__).parents[1] / "tests" / "power" / "power_expected.json"
REPEATS = 48
BASE = {"signature": "overlapping", "correlation": "ar1"}


def show(title, header, rows):
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        cells = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def threshold(design, method="kmeans", n_repeats=REPEATS):
    return power.error_curve(design, method=method, n_repeats=n_repeats, random_state=0).threshold


def thresholds():
    for row in json.loads(EXPECTED.read_text())["thresholds"]:
        if row["published"]:
            options = {name: row[name] for name in ("signature", "correlation", "r")}
            found = threshold(power.Design(n_markers=row["markers"], **options), row["method"])
            ends = [float(end) for end in row["published"].split("-")]
            agrees = "yes" if 0.75 * ends[0] <= found <= 1.25 * ends[-1] else "**no**"
            yield row["method"], *options.values(), row["markers"], row["published"], found, agrees


def claims():
    base = threshold(power.Design(**BASE))
    larger = threshold(power.Design(1000, **BASE), n_repeats=12)
    yield "1,000 patients in place of 100 lower the threshold by", "25%", f"{1 - larger / base:.0%}"
    fewer = threshold(power.Design(n_clusters=2, **BASE))
    yield "2 subtypes in place of 5 lower it by", "25–30%", f"{1 - fewer / base:.0%}"
    found = ", ".join(f"{threshold(power.Design(r=r)):.2f}" for r in (0, 0.45, 0.9))
    yield "Threshold at block correlation 0, 0.45, 0.9", "about equal", found
    found = ", ".join(f"{threshold(power.Design(block_size=g)):.2f}" for g in (5, 10))
    yield "Threshold with blocks of 5, 10", "about equal", found
    for signature in ("disjoint", "overlapping"):
        design, effects = power.Design(signature=signature), np.arange(30, 41) / 10
        curve = power.error_curve(design, effects, n_starts=1, n_repeats=REPEATS, random_state=0)
        yield f"Error of one start at effects 3–4, {signature}", "10%", f"{curve.errors.mean():.0%}"


def lipid_study(path):
    table = pd.read_csv(path, index_col="SampleID")
    published = {"Menopause": (0.60, 0.62), "Timepoint": (0.56, 0.57)}
    X, bounds = (
        hcsnip.prepare_metabolites(table.drop(columns=[*published])),
        np.linspace(1.1, 20, 40),
    )
    for column, (plain_accuracy, sparse_accuracy) in published.items():
        result = hcsnip.evaluate_sparse_kmeans(
            X, table[column], s=bounds, choose="accuracy", n_splits=100, random_state=0
        )
        plain, sparse = result.summary["k-means"], result.summary["sparse"]
        yield column, "Training accuracy, k-means", plain_accuracy, plain["train_accuracy"]
        yield column, "Training accuracy, sparse", sparse_accuracy, sparse["train_accuracy"]
        yield column, "Test accuracy, k-means", "", plain["test_accuracy"]
        yield column, "Test accuracy, sparse", "", sparse["test_accuracy"]
        yield column, "Share of the larger class", "", result.majority_share
        yield column, "Silhouette, k-means", 0.17, plain["silhouette_all"]
        yield column, "Silhouette, sparse, selected features", 0.38, sparse["silhouette_selected"]
        yield column, "Silhouette, sparse, all features", "", sparse["silhouette_all"]
        yield column, "Most often in the top five", "", result.ranking.index[0]
    kept = hcsnip.SparseKMeans(random_state=0).path(X, bounds, restart=False).table["n_features"]
    yield "", "Smallest s that keeps all, over √p", 0.82, kept.idxmax() / np.sqrt(X.shape[1])
    shuffled = np.random.default_rng(0).permuted(X.to_numpy(), axis=0)
    result = hcsnip.evaluate_sparse_kmeans(
        shuffled, table["Menopause"], s=bounds, choose="accuracy", random_state=0
    )
    weighted = result.summary.loc["silhouette_weighted", "sparse"]
    yield "", "Silhouette of shuffled columns, weighted features", "", weighted


def pooling():
    design = power.Design(50, 120, 3, 15)
    for ratios in ((1, 1, 1), (1, 2, 4), (1, 3, 9)):
        results = (
            power.survival_power(design, 1.5, ratios, 50, n_permutations=count, random_state=0)
            for count in (None, 99)
        )
        yield ratios, *(result.table["power"].iloc[0] for result in results)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--lipids", metavar="FILE")
    parser.add_argument("--survival", action="store_true")
    args = parser.parse_args()
    warnings.filterwarnings("ignore", "There is no threshold|.*short of the target")
    header = ["Method", "Signature", "Correlation", "r", "Markers", "Published", "hcsnip"]
    show("Effect for 5% error", [*header, "Within 25%"], thresholds())
    show("Other claims", ["Claim", "Published", "hcsnip"], claims())
    mean = power.count_curve(power.Design(**BASE), random_state=0).mean
    show("Mean number of clusters chosen, of 5", ["Effect", *mean], mean.itertuples())
    if args.lipids:
        show("MTBLS92", ["Classes", "Measure", "Published", "hcsnip"], lipid_study(args.lipids))
    if args.survival:
        show("Power with 50 patients", ["Hazard ratios", "Pooled", "Own test each"], pooling())


if __name__ == "__main__":
    main()
