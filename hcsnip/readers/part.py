"""What every format other than text is read into."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hcsnip.readers.cells import as_text, as_texts, is_missing, is_wordy
from hcsnip.readers.layout import names_an_identifier

# The title of row names that are whole numbers: identifiers, or what subsetting left behind.
NUMBERED_ROWS = "row name"


@dataclass(frozen=True)
class Part:
    """One sheet or object of a source."""

    frame: pd.DataFrame
    is_matrix: bool = False
    samples_in_rows: bool | None = None
    annotation: pd.DataFrame | None = None  # the clinical table that a matrix carries
    is_alternative: bool = False  # read only if asked for by name, as a second assay is
    flaws: dict[str, str] = field(default_factory=dict)  # why a column cannot be trusted
    notes: tuple[str, ...] = ()

    @property
    def table(self) -> pd.DataFrame:
        return self.frame if self.annotation is None else self.annotation


def identifier_column(table: pd.DataFrame) -> pd.Series | None:
    """The column that gives each row a name of its own, if there is one."""
    for position, (title, column) in enumerate(table.items()):
        # "sample1" heads the measurements of a sample, not the names of many.
        is_titled = names_an_identifier(str(title)) and not str(title)[-1].isdigit()
        if is_titled or (position == 0 and column.dtype.kind == "O"):
            cells = as_texts(column)
            if len(set(cells) - {""}) == len(cells) and (is_titled or is_wordy(cells)):
                return column
    return None


def sample_names(annotation: pd.DataFrame) -> pd.Index:
    """Names for samples that their container ties to `annotation` by position alone."""
    column = identifier_column(annotation)
    made_up = [f"sample {row + 1}" for row in range(len(annotation))]
    return pd.Index(made_up if column is None else as_texts(column))


def with_labels(codes: pd.Series, labels: dict[object, str]) -> ArrayLike:
    """Coded values of SPSS, Stata or SAS as their labels, if every value has one.

    Otherwise they are measurements, and a label can only mark a code for a missing value.
    """
    meaning = {as_text(code): label for code, label in labels.items()}
    texts = as_texts(codes)
    if set(texts) - {""} <= set(meaning):
        return np.array([meaning.get(text) for text in texts], object)
    return codes.mask([is_missing(meaning.get(text, "kept")) for text in texts]).to_numpy()
