"""What a results folder knows of the training patients, so that they cannot validate the model."""

from pathlib import Path

import pandas as pd

from hcsnip.readers import Cohort
from hcsnip.report.section import Section, Table
from hcsnip.support.errors import InputError
from hcsnip.support.writing import read_spreadsheet_csv

_RECORD = "training_patients"


def training_record(cohort: Cohort, fingerprints: pd.DataFrame | None = None) -> Section:
    table = pd.concat([cohort.y, fingerprints], axis=1).astype({"event": int})
    return Section("", [Table(_RECORD, table.reset_index(names="sample"))])


def read_training_record(folder: Path) -> pd.DataFrame | None:
    """The folder of an earlier release has only the names."""
    for path in (folder / f"{_RECORD}.csv", folder / "clusters.csv"):
        if path.is_file():
            try:
                return read_spreadsheet_csv(path, "sample")
            except (ValueError, KeyError) as error:
                raise InputError(f"{path} is not as hcsnip wrote it ({error}).") from None
    return None
