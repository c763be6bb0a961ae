"""Waiting times as ratios to an older checkout: python benchmarks/against_older.py PATH [ROW…]

Both versions run in turn, in this environment, each with a fresh folder for its compiled code.
Without ROW names, every row is measured, which takes about ten minutes.
"""

import argparse
import os
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cohorts
import numpy as np
from command_line import LAML, cbioportal
from measuring import header, row

from hcsnip.datasets import simulate_cohort

# Prints the wall and CPU seconds of the second call, the first having compiled, and its result.
SNIP_AND_TEST = """
import pickle, time, hcsnip
X, y, minclus, options = pickle.load(open("job.pickle", "rb"))
def job(**changes):
    snips = hcsnip.HCsnipper(X.T, minclus=minclus)
    return hcsnip.perm_test(snips, y.time, y.event, random_state=0, **options | changes)
job(nperm=1)
wall, cpu = time.perf_counter(), time.process_time()
result = job()
print(time.perf_counter() - wall, time.process_time() - cpu, result.best_index, *result.perm_p)
"""


def python(checkout, folder, *arguments):
    """Wall seconds, CPU seconds and the output of Python with this checkout's package."""
    cache = folder / f"compiled-{hash(checkout)}"
    environment = os.environ | {"PYTHONPATH": str(checkout), "NUMBA_CACHE_DIR": str(cache)}
    start, before = time.perf_counter(), sum(os.times()[2:4])
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - start, sum(os.times()[2:4]) - before, done.stdout


# Prints the wall and CPU seconds of the estimator's default test.
ESTIMATOR_TEST = """
import pickle, time, hcsnip
X, y = pickle.load(open("job.pickle", "rb"))
hcsnip.permutation_test(hcsnip.SurvivalSnipper(), X, y, n_permutations=2)
wall, cpu = time.perf_counter(), time.process_time()
hcsnip.permutation_test(hcsnip.SurvivalSnipper(), X, y, random_state=0)
print(time.perf_counter() - wall, time.process_time() - cpu)
"""


def estimator_test(checkouts, folder, X, y):
    """The CPU time leaves out any worker processes."""
    (folder / "job.pickle").write_bytes(pickle.dumps((X, y)))
    outputs = (python(checkout, folder, "-c", ESTIMATOR_TEST)[2] for checkout in checkouts)
    return [np.array(output.split(), float) for output in outputs]


def wide_test(checkouts, folder):
    cohort = simulate_cohort(500, 20_000, separation=0.3, random_state=0)
    return estimator_test(checkouts, folder, cohort.X, cohort.y)


def command(checkouts, folder, arguments, warm_up=("--permutations", "19")):
    """With `warm_up`, a shorter run compiles first."""
    for checkout in checkouts:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            whole = ["-m", "hcsnip", *arguments, "--out", scratch]
            if warm_up is not None:
                python(checkout, folder, *whole, *warm_up)
            yield python(checkout, folder, *whole)[:2]


def snip_and_test(checkouts, folder, X, y, minclus, **options):
    (folder / "job.pickle").write_bytes(pickle.dumps((X, y, minclus, options)))
    old, new = (
        np.array(python(checkout, folder, "-c", SNIP_AND_TEST)[2].split(), float)
        for checkout in checkouts
    )
    np.testing.assert_allclose(new[2:], old[2:], 1e-8, err_msg="The results have changed.")
    return old[:2], new[:2]


def first_demo(checkouts, folder):
    fresh = folder / "demo"
    fresh.mkdir()
    return command(checkouts, fresh, ["demo"], warm_up=None)


def many_patients(checkouts, folder):
    """Too long to run twice, so it counts on an earlier row of `hcsnip fit` to have compiled."""
    cohort = simulate_cohort(5000, 2000, separation=0.3, random_state=0)
    cohort.expr.round(2).to_csv(folder / "profiles.csv")
    cohort.y.astype(float).to_csv(folder / "clinical.csv")
    arguments = ["fit", "profiles.csv", "clinical.csv", "--time", "time", "--event", "event"]
    return command(checkouts, folder, [*arguments, "--permutations", "19", "--seed", "0"], None)


def matched_pairs(checkouts, folder):
    X, y = (table[:500] for table in cohorts.load("brca"))
    return snip_and_test(checkouts, folder, X, y, 18, strata=np.arange(500) // 2, nperm=10)


# Each row: its title, the ratio aimed at, and what measures it.
ROWS = {
    "demo": ("The first `hcsnip demo`, compiling included", 1.5, first_demo),
    "laml": ("`hcsnip fit`, LAML", 2, lambda *at: command(*at, cbioportal("fit", *LAML))),
    "brca": ("`hcsnip fit`, BRCA", 2, lambda *at: command(*at, cbioportal("fit", "brca", "rppa"))),
    "large": ("`hcsnip fit`, 5,000 patients, 19 permutations", 3, many_patients),
    "test": (
        "`permutation_test`, 116 × 1,571",
        5,
        lambda *at: estimator_test(*at, *cohorts.load("leukemia")),
    ),
    "wide": ("`permutation_test`, 500 × 20,000", 1, wide_test),
    "snip": (
        "`HCsnipper` and `perm_test`, 876 patients, 1,000 permutations",
        2,
        lambda *at: snip_and_test(*at, *cohorts.load("brca"), 5, nperm=1000),
    ),
    "pairs": ("The same, 500 patients in matched pairs, 10 permutations", 10, matched_pairs),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("older", type=Path, help="the older checkout's folder")
    parser.add_argument("rows", nargs="*", help=", ".join(ROWS))
    args = parser.parse_args()
    if not (args.older / "hcsnip").is_dir() or set(args.rows) - ROWS.keys():
        parser.error(f"Give a folder that holds hcsnip/, and rows among {', '.join(ROWS)}.")
    checkouts = args.older.resolve(), Path(__file__).resolve().parents[1]
    header("Task", "Older, s", "Now, s", "Times faster", "The same in CPU time", "Target")
    with tempfile.TemporaryDirectory() as folder:
        for name in args.rows or ROWS:
            title, target, measure = ROWS[name]
            (old, old_cpu), (new, new_cpu) = measure(checkouts, Path(folder))
            row(title, old, new, old / new, old_cpu / new_cpu, target)


if __name__ == "__main__":
    main()
