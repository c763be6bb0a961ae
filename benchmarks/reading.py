"""Time and memory to read a 20,000 × 1,000 matrix, beside a bare `pandas.read_csv`.

The target is 5 s, within three times the matrix's memory. Each reading runs in a fresh process;
memory is the growth of its peak resident size after the imports.
"""

import gzip
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from hcsnip.readers import read_cohort

N_FEATURES, N_SAMPLES = 20_000, 1_000
MATRIX_BYTES = 8 * N_FEATURES * N_SAMPLES
SAMPLES = [f"S{i}" for i in range(N_SAMPLES)]
FEATURES = [f"G{i}" for i in range(N_FEATURES)]

# Title: file, rows, columns, separator, format of a value, format of a name.
CASES = {
    "TSV, 4 decimals": ("short.tsv", FEATURES, SAMPLES, "\t", "{:.4f}", "{}"),
    "TSV, 17 digits": ("long.tsv", FEATURES, SAMPLES, "\t", "{!r}", "{}"),
    "TSV, samples in rows": ("wide.tsv", SAMPLES, FEATURES, "\t", "{:.4f}", "{}"),
    "TSV, gzip": ("packed.tsv.gz", FEATURES, SAMPLES, "\t", "{:.4f}", "{}"),
    "CSV, quoted names": ("quoted.csv", FEATURES, SAMPLES, ",", "{:.4f}", '"{}"'),
}


def write_matrix(path, rows, columns, separator, value_format, name_format):
    rng = np.random.default_rng(0)
    pool = np.array([*map(value_format.format, rng.normal(6, 2, 99_000).tolist()), *["NA"] * 1000])
    opener = partial(gzip.open, compresslevel=1) if path.suffix == ".gz" else open
    with opener(path, "wt") as file:
        print(*map(name_format.format, ["name", *columns]), sep=separator, file=file)
        for row in rows:
            cells = rng.choice(pool, len(columns)).tolist()
            print(name_format.format(row), separator.join(cells), sep=separator, file=file)


def peak_bytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )


def measure(reader, path, separator):
    clinical = pd.DataFrame({"time": 1.0, "event": np.arange(N_SAMPLES) % 2}, index=SAMPLES)
    before, start, cpu = peak_bytes(), time.perf_counter(), time.process_time()
    if reader == "hcsnip":
        X = read_cohort(path, clinical, time="time", event="event").X
    else:
        X = pd.read_csv(path, sep=separator, index_col=0)
    assert X.size == N_FEATURES * N_SAMPLES
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    print(f"{seconds:.1f} ({cpu:.1f}) | {(peak_bytes() - before) / MATRIX_BYTES:.1f}×")


def main():
    print("| File | MB | `read_cohort`, s (CPU) | Memory | `read_csv`, s (CPU) | Memory |")
    print("|---|---|---|---|---|---|")
    for title, (name, *layout) in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, name)
            write_matrix(path, *layout)
            cells = [
                subprocess.check_output(
                    [sys.executable, __file__, reader, path, layout[2]], text=True
                ).strip()
                for reader in ("hcsnip", "pandas")
            ]
            print("|", title, f"| {path.stat().st_size / 1e6:.0f} |", " | ".join(cells), "|")


if __name__ == "__main__":
    measure(*sys.argv[1:]) if sys.argv[1:] else main()
