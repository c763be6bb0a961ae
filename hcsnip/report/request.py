"""What a report on subtypes is asked to show, whether of a fit or of an external cohort."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from hcsnip import tables
from hcsnip.readers import Cohort
from hcsnip.report.patients import Patients
from hcsnip.report.run import Run
from hcsnip.report.section import Section
from hcsnip.report.sections.markers import markers, pathways, sequencing_depths
from hcsnip.report.wording import capital
from hcsnip.support.errors import InputError
from hcsnip.tables.clinical import check_describable, is_describable
from hcsnip.tables.inputs import check_times
from hcsnip.tables.markers import GeneSets, check_measured, split_layers

STUDY = "study"


@dataclass(frozen=True)
class Request:
    """What to adjust for and what to show. The first three name clinical columns."""

    covariates: Sequence[str] = ()
    describe: Sequence[str] = ()
    pqa: Sequence[str] = ()
    gene_sets: GeneSets | None = None
    times: Sequence[float] = ()
    reference: int | None = None

    def check(self, cohort: Cohort) -> None:
        """Fail now, not after the long work."""
        check_times(self.times)
        for name in self.describe:
            check_describable(cohort.clinical[name])
        if self.gene_sets is not None:
            check_measured(split_layers(cohort.X.columns)[1], self.gene_sets)

    def check_reference(self, n_clusters: int) -> None:
        if self.reference not in (None, *range(1, n_clusters + 1)):
            raise InputError(
                f"The reference must be a subtype, 1 to {n_clusters}; got {self.reference}."
            )

    def covariates_in(self, cohort: Cohort) -> pd.DataFrame | None:
        return cohort.clinical[list(self.covariates)] if self.covariates else None


def compared_within(run: Run) -> pd.DataFrame:
    """The strata, and the study."""
    table, batch = run.cohort.clinical[list(run.strata)], run.cohort.batch
    return table if batch is None else table.assign(**{str(batch.name or STUDY): batch})


def patients_for(
    run: Run,
    request: Request,
    labels: pd.Series,
    score: pd.Series,
    predicted: pd.DataFrame | None,
    names: dict[str, str],
    basis: str,
) -> Patients:
    strata = compared_within(run)
    return Patients(
        labels,
        run.cohort.y,
        run.time_unit,
        basis,
        score=score,
        predicted=predicted,
        covariates=request.covariates_in(run.cohort),
        strata=None if strata.columns.empty else strata,
        names=names,
        model_covariates=run.snipper.covariate_names_,
        chosen_times=request.times,
        reference=request.reference if (labels == request.reference).any() else None,
    )


def biology(
    run: Run, request: Request, profiles: pd.DataFrame, labels: pd.Series, patients: Patients
) -> list[Section]:
    X, clinical = run.cohort.X, run.cohort.clinical[[*request.describe, *request.covariates]]
    tracks = pd.concat([clinical, compared_within(run)], axis=1)
    tracks = tracks.loc[:, ~tracks.columns.duplicated()]
    tracks = tracks[[name for name, column in tracks.items() if is_describable(column)]]
    tracks = tracks.rename(columns=lambda name: capital(patients.name_of(name)))
    tracks = pd.concat([tracks, sequencing_depths(X)], axis=1)
    ranked = tables.ranked_markers(labels, profiles)
    return [
        markers(ranked, labels, profiles, tracks, patients.score),
        pathways(ranked, request.gene_sets),
    ]
