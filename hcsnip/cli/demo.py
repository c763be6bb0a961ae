"""`hcsnip demo`: subtypes and their report, for a bundled cohort."""

import argparse
from pathlib import Path

from hcsnip.cli.console import say

_SEED = 0
_PERMUTATIONS = 199
_FIVE_YEARS = 5 * 365.25


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("hcsnip-demo"),
        metavar="DIR",
        help="folder for the report (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> None:
    import pandas as pd

    from hcsnip import SurvivalSnipper, datasets
    from hcsnip.readers import Cohort
    from hcsnip.report.folder import check_writable
    from hcsnip.report.request import Request
    from hcsnip.report.run import Run
    from hcsnip.report.subtypes import report_subtypes
    from hcsnip.report.wording import number

    check_writable(args.out)
    data = datasets.load_breast_cancer()
    say(f"{data!r} (distant metastases)")
    plan = Run(
        Cohort(data.X, data.clinical, pd.DataFrame(columns=["sample", "reason"]), data.y),
        SurvivalSnipper(random_state=_SEED),
        sources=[f"{data.name}, Desmedt et al. 2007"],
        outcome="distant metastasis",
        time_unit="days",
        n_permutations=_PERMUTATIONS,
        seed=_SEED,
        announce=say,
    )
    report = report_subtypes(plan, args.out, Request(times=[_FIVE_YEARS, 2 * _FIVE_YEARS]))
    at_times = report.tables["survival_at_times"]
    table = report.tables["median_survival"].set_index("cluster")[["size", "events"]]
    free = at_times[at_times["time"] == _FIVE_YEARS].set_index("cluster")["survival"]
    table = table.set_axis(["patients", "metastases"], axis=1).rename_axis("subtype")
    table["free of them at 5 years"] = free.map("{:.0%}".format)
    print(f"\n{table.reset_index().to_string(index=False)}")
    print(f"\ncorrected p = {number(report.summary['pvalue'])} ({_PERMUTATIONS} permutations)")
