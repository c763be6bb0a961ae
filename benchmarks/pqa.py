"""Time PQA with its defaults on one core, warm: python benchmarks/pqa.py"""

import time

import numpy as np
from scipy.cluster.hierarchy import linkage

import hcsnip

REPEATS = 3


def best_seconds(labels, tree=None):
    seconds = []
    for _ in range(REPEATS):
        start = time.process_time()
        hcsnip.pqa(labels, tree, random_state=0, n_jobs=1)
        seconds.append(time.process_time() - start)
    return min(seconds)


def main():
    rng = np.random.default_rng(0)
    print(f"\n| Labels | Classes | CPU seconds, best of {REPEATS} |\n|---|---|---|")
    for n_labels, n_classes in ((200, 5), (10_000, 5), (10_000, 2_000), (100_000, 5)):
        seconds = best_seconds(rng.integers(n_classes, size=n_labels))
        print(f"| {n_labels:,} | {n_classes:,} | {seconds:.3f} |")
    tree = linkage(rng.normal(size=(10_000, 2)), "single")
    print(f"| 10,000, on a tree | 5 | {best_seconds(rng.integers(5, size=10_000), tree):.3f} |")


if __name__ == "__main__":
    main()
