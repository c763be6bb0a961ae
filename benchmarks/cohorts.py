"""The public cohorts that the benchmarks share."""

import os
from pathlib import Path

import pandas as pd

import hcsnip
from hcsnip import datasets

SHARED = Path(os.environ.get("HCSNIP_SHARED", Path(__file__).parents[2] / "shared"))
SIX = ("leukemia", "gse7390", "MCLcleaned", "NSBCD", "DLBCL", "DBCD")


def load(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Samples × features, and the outcome."""
    folder = SHARED / "data" if (SHARED / "data").is_dir() else None
    if name == "leukemia":
        cohort = datasets.load_leukemia(folder)
    elif name == "gbm":
        cohort = datasets.load_glioblastoma(folder)
    elif name == "gse7390":
        cohort = datasets.load_breast_cancer()
    elif name == "brca":
        files = [
            SHARED / "files" / f"brca_data_{part}.txt" for part in ("rppa", "clinical_patient")
        ]
        cohort = hcsnip.read_cohort(*files, time="OS_MONTHS", event="OS_STATUS")
    else:
        from SurvSet.data import SurvLoader

        table = SurvLoader().load_dataset(name)["df"]
        return table.filter(regex="^num_").astype(float), table[["time", "event"]]
    return cohort.X, cohort.y
