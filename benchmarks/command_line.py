"""Time whole commands, start-up included, on all cores: python benchmarks/command_line.py"""

import os
import subprocess
import sys
import tempfile
import time

from cohorts import SHARED


def cbioportal(command, study, profiles, *options):
    files = [SHARED / "files" / f"{study}_data_{p}.txt" for p in (profiles, "clinical_patient")]
    outcome = ["--time", "OS_MONTHS", "--event", "OS_STATUS"]
    return [command, *files, *outcome, "--out", study, "--seed", "0", *options]


LAML = ("laml", "methylation_hm27")
ARMS = ("--arm", "INDUCTION", "--arms", "7+3", "7+3+3")
# Each job: its name, its arguments, its target in seconds, and the runs to take the best of.
JOBS = [
    ("`--help`", ["--help"], 0.3, 5),
    ("`demo`, first run, with compiling", ["demo"], 45, 1),
    ("`demo`, later", ["demo"], 15, 1),
    ("`fit`, LAML, 194 patients, 999 permutations", cbioportal("fit", *LAML), 60, 1),
    ("`predict`, LAML", ["predict", "laml/model.json", cbioportal("", *LAML)[1]], None, 2),
    ("`treat`, LAML, 113 patients, 999 permutations", cbioportal("treat", *LAML, *ARMS), None, 2),
    ("`fit`, BRCA, 876 patients, 999 permutations", cbioportal("fit", "brca", "rppa"), 180, 1),
]


def measure(arguments, folder):
    """Wall seconds and CPU seconds."""
    with tempfile.TemporaryFile("w+") as log:
        start, command = time.perf_counter(), [sys.executable, "-m", "hcsnip", *arguments]
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            log.seek(0)
            sys.exit(log.read())
    return seconds, usage.ru_utime + usage.ru_stime


def main():
    print("| Command | Seconds | Target | CPU seconds |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NUMBA_CACHE_DIR"] = os.path.join(folder, "compiled")
        for name, arguments, target, runs in JOBS:
            wall, cpu = min(measure(arguments, folder) for _ in range(runs))
            print(f"| {name} | {wall:.2f} | {target or ''} | {cpu:.2f} |", flush=True)


if __name__ == "__main__":
    main()
