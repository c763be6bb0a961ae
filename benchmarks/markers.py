"""How good a marker pure noise seems, by when subtypes are found: python benchmarks/markers.py"""

import warnings

import numpy as np
from sklearn.linear_model import LogisticRegression

import hcsnip
from hcsnip.kernels.kmeans import as_points, centred, kmeans

COHORTS, CASES, FEATURES, SUBTYPES = 20, 198, 200, 5


def youden_index(X, y, n_subtypes):
    classifier = LogisticRegression(class_weight="balanced")
    result = hcsnip.evaluate_markers(
        X, y, n_subtypes=n_subtypes, classifier=classifier, random_state=0
    )
    return result.sensitivity + result.specificity - 1


def main():
    warnings.filterwarnings("ignore", "The subtypes are ready-made")
    rng, before, inside = np.random.default_rng(1), [], []
    for _ in range(COHORTS):
        X, y = rng.normal(size=(2 * CASES, FEATURES)), np.zeros(2 * CASES, int)
        y[CASES:] = 1 + kmeans(as_points(centred(X[CASES:])), SUBTYPES, 20, rng)
        before.append(youden_index(X, y, None))
        inside.append(youden_index(X, y, SUBTYPES))
    print("| Subtypes found | Any-positive sensitivity + specificity − 1 (sd) |\n|---|---|")
    for when, values in (("Before the split", before), ("Inside each fold", inside)):
        print(f"| {when} | {np.mean(values):.2f} ({np.std(values, ddof=1):.2f}) |")


if __name__ == "__main__":
    main()
