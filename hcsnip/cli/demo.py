"""`hcsnip demo`: the published method, and then the report, on a bundled cohort."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from hcsnip.cli.console import say

if TYPE_CHECKING:
    from hcsnip.datasets.dataset import Dataset

_SEED = 0
_REPORT_PERMUTATIONS = 99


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
    from hcsnip.report.run import Run
    from hcsnip.report.subtypes import report_subtypes

    check_writable(args.out)
    data = datasets.load_breast_cancer()
    _snip_and_test(data)
    say(
        "\nAbove, the published method: all genes, tested on the same patients. The report's "
        "differs: survival guides the tree, and it is tested on held-out patients."
    )
    plan = Run(
        Cohort(data.X, data.clinical, pd.DataFrame(columns=["sample", "reason"]), data.y),
        SurvivalSnipper(random_state=_SEED),
        sources=[f"{data.name}, Desmedt et al. 2007"],
        outcome="distant metastasis",
        time_unit="days",
        n_permutations=_REPORT_PERMUTATIONS,
        seed=_SEED,
        announce=say,
    )
    report_subtypes(plan, args.out)


def _snip_and_test(data: "Dataset") -> None:
    from hcsnip import HCsnipper, perm_test
    from hcsnip.estimators.tables import survival_by_cluster
    from hcsnip.report.wording import median_time, number
    from hcsnip.support.outcome import check_y

    print(f"{data!r} (distant metastases)\n", flush=True)
    snipped = HCsnipper(data.expr, minclus=5)
    result = perm_test(snipped, data.surv_time, data.status, nperm=1000, random_state=_SEED)
    table = survival_by_cluster(result.best, check_y(data.y, len(data.y)), result.best.max())
    table["median survival (days)"] = table.pop("median_survival").map(median_time)
    print(table.reset_index().to_string(index=False))
    print(f"\nnaive p = {number(result.obs_p)} (ignores that survival chose these clusters)")
    print(
        f"corrected p = {number(result.pvalue)} ({len(result.perm_p):,} permutations)", flush=True
    )
