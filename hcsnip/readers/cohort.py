"""Profiles with a survival outcome for each patient."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias, Unpack

import pandas as pd

from hcsnip.readers.enrolment import Enrolled, Request, enrol
from hcsnip.readers.join import Joined
from hcsnip.readers.layers import Layered
from hcsnip.readers.options import JoinOptions, takes
from hcsnip.readers.sources import Readable
from hcsnip.readers.studies import list_studies, pool
from hcsnip.readers.subsets import Where, parse_conditions
from hcsnip.readers.tables import as_names
from hcsnip.readers.time_columns import outcome_columns
from hcsnip.support.errors import InputError, some

Tables: TypeAlias = Readable | Sequence[Readable | Sequence[Readable]] | Mapping[str, Readable]
Columns: TypeAlias = str | Sequence[str] | Mapping[str, str | Sequence[str]]


@dataclass(frozen=True, repr=False, eq=False)
class Cohort(Joined):
    """Patients with their profiles and outcomes, ready for `fit(cohort.X, cohort.y)`.

    Printing it shows its size, who was left out and why, and how the files were read.

    Attributes
    ----------
    X : DataFrame of shape (n_patients, n_features)
        The profiles as floats, indexed by sample name. With layers, the columns have the two
        levels (layer, feature), and a patient who lacks a layer has NaN there.
    y : DataFrame
        The follow-up `time` and the `event` (True) or censoring (False), with the same index.
    clinical : DataFrame
        One row of the clinical table for each patient, with the same index.
    batch : Series or None
        The study of each patient where several were pooled, for `fit(..., batch=cohort.batch)`.
    time_unit : str or None
        "days" where follow-up was counted from dates. Otherwise the unit is the table's own.
    excluded : DataFrame
        The `sample` and `reason` of everyone who was left out; also the `layer` and the `study`,
        where there are such.
    exclusion_counts : dict
        How many were left out for each reason.
    events_left_out : int
        The events of matched patients who were left out for a missing or unusable value.
    notes : tuple of str
        Sentences on how the files were read.

    Examples
    --------
    >>> import pandas as pd
    >>> from hcsnip import read_cohort
    >>> X = pd.DataFrame({"TP53": [1.5, 0.5, 2.5]}, index=["A", "B", "C"])
    >>> table = pd.DataFrame({"id": ["A", "B"], "months": [8, 30], "dead": [1, 0]})
    >>> read_cohort(X, table, time="months", event="dead").exclusion_counts
    {'no clinical row': 1}
    """

    y: pd.DataFrame
    batch: pd.Series | None = field(default=None, kw_only=True)
    time_unit: str | None = field(default=None, kw_only=True)
    events_left_out: int = field(default=0, kw_only=True)

    def _headline(self) -> str:
        studies = "" if self.batch is None else f", {self.batch.nunique()} studies"
        return f"{super()._headline()}, {self.y['event'].sum():,} events{studies}"


@takes(JoinOptions)
def read_cohort(
    profiles: Layered | Sequence[Layered],
    clinical: Tables | None = None,
    *,
    time: Columns | None = None,
    event: Columns | None = None,
    event_value: Any = None,
    start: Columns | None = None,
    end: Columns | None = None,
    date_order: str | Mapping[str, str] | None = None,
    columns: str | Sequence[str] = (),
    samples: Tables | None = None,
    patient: str | None = None,
    where: Where = None,
    studies: Sequence[str] | None = None,
    **options: Unpack[JoinOptions],
) -> Cohort:
    """Read profiles and a clinical table, and join them into a cohort with each patient once.

    A patient's rows are merged, and one of their samples is kept. Reading stops if the patients
    who would be left out are mostly those who died, or mostly those who lived.

    Parameters
    ----------
    profiles : path, DataFrame, AnnData, dict or list
        The matrix of measurements. A dict, such as `{"mrna": path, "mirna": path}`, gives omics
        layers of the same patients. A list gives several studies, each a matrix or such a dict,
        which are pooled on the features that they share.
    clinical : path, DataFrame, AnnData or list, optional
        The table of outcomes. It may be left out if `profiles` carries it, as an ExpressionSet,
        AnnData, GEO series matrix, workbook or R file can. For one study, a list of tables is
        combined into one. For several studies, give one table for all or one for each.
    time : str, or list of two
        The column of follow-up times; or those of the event and the last follow-up, in any order.
        Where studies name it differently, give a dict by study. That also goes for `event`,
        `event_value`, `start`, `end`, `date_order` and the options from `id` on.
    event : str
        The column of statuses, or of the dates of the event. It may be left out if `end` names
        two columns.
    event_value : value or list, optional
        The status that marks an event, where it is not evident. All others are censored.
    start : str, optional
        The column of the dates on which follow-up starts. With `end`, it replaces `time`, and
        follow-up is counted in days.
    end : str, or list of two, optional
        The column of the dates on which follow-up ends; or those of the event and the last
        contact, in any order.
    date_order : {"day-first", "month-first", "year-first"}, optional
        How to read dates such as 03/04/11, where no other date shows it.
    columns : str or list of str
        Further columns that the analysis needs. Patients who lack one are left out, and each is
        in `Cohort.clinical` under the spelling given here.
    samples : path, DataFrame or list, optional
        A table that says which sample is whose, such as cBioPortal's `data_clinical_sample.txt`;
        or one for each study. Its columns join those of the clinical table.
    patient : str, optional
        The column that names patients. By default it is recognised by its repeated values.
    where : dict, str or list of str, optional
        The rows of the clinical table to use: `{"type": "KIRC", "stage": ["I", "II"]}`, or
        conditions such as `["type=KIRC", "age>=18"]`.
    studies : list of str, optional
        The studies' names. By default they come from the names of the files.
    **options

    Returns
    -------
    Cohort
        `X`, `y` and `clinical` with one index; the study of each patient in `batch`; and who was
        `excluded`, with `notes` on how the files were read.

    Raises
    ------
    InputError
        If the files can be read in more than one way, or the exclusions would bias survival.

    Examples
    --------
    >>> import pandas as pd
    >>> from hcsnip import read_cohort
    >>> mrna = pd.DataFrame({"TP53": [1.5, 0.5]}, index=["A", "B"])
    >>> mirna = pd.DataFrame({"miR-21": [7.5]}, index=["B"])
    >>> table = pd.DataFrame(
    ...     {
    ...         "id": ["A", "B"],
    ...         "diagnosed": ["2020-01-01", "2020-03-01"],
    ...         "last_seen": ["2020-01-31", "2021-03-01"],
    ...         "status": ["dead", "alive"],
    ...     }
    ... )
    >>> layers = {"mrna": mrna, "mirna": mirna}
    >>> cohort = read_cohort(layers, table, start="diagnosed", end="last_seen", event="status")
    >>> cohort.y["time"].to_dict()
    {'A': 30.0, 'B': 365.0}
    >>> cohort.X["mirna", "miR-21"].to_dict()
    {'A': nan, 'B': 7.5}
    """
    listed = list_studies(profiles, clinical, samples, studies)
    names = [study.name for study in listed]
    share_table = len(listed) > 1 and all(
        table is not None and (table is first or (isinstance(table, str) and table == str(first)))
        for table, first in ((study.tables[0], listed[0].tables[0]) for study in listed)
    )
    outcome = (time, event, start, end, event_value, date_order)
    for value in (*outcome, *options.values()):
        if isinstance(value, Mapping) and (unknown := [key for key in value if key not in names]):
            raise InputError(
                f"There is no study {some(unknown)}; the studies are {some(names, 12)}."
            )
    # Pooling adds the column "study", so the tables need not have it.
    needed = [name for name in as_names(columns) if name != "study" or len(listed) == 1]

    read: dict[str, Enrolled] = {}
    for name, matrices, tables in listed:
        try:
            request = Request(
                outcome_columns(*(_for_study(value, name) for value in outcome)),
                needed,
                patient,
                parse_conditions(where, is_strict=len(listed) == 1),
                {key: _for_study(value, name) for key, value in options.items()},  # type: ignore[arg-type]
                [name, *names] if share_table else [],
            )
            read[name] = enrol(matrices, tables, request)
        except InputError as error:
            if len(listed) == 1:
                raise
            raise InputError(f"Study {name!r}: {error}") from None
    found, batch = pool(read, share_table, patient) if len(read) > 1 else (read[names[0]], None)
    return Cohort(
        found.X,
        found.clinical,
        found.excluded,
        found.y,
        notes=tuple(found.notes),
        batch=batch,
        time_unit=found.time_unit,
        events_left_out=found.events_left_out,
    )


def _for_study(value: Any, study: str) -> Any:
    return value.get(study) if isinstance(value, Mapping) else value
