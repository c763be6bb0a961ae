"""A snipper's methods that fit it again on parts of its cohort."""

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from hcsnip.estimators import evidence
from hcsnip.estimators.arguments import CovariatesLike, GroupsLike, OutcomeLike, ProfilesLike
from hcsnip.estimators.base import ModelEstimator
from hcsnip.estimators.training import check_refit
from hcsnip.learning.cohort import Patients
from hcsnip.learning.cross_validation import cross_validate
from hcsnip.learning.stability import stability
from hcsnip.method.folds import draw_folds, splits_of
from hcsnip.support.checks import check_count, check_seed, match_samples
from hcsnip.support.errors import InputError
from hcsnip.support.types import Ints, Seed


class Refitter(ModelEstimator):
    labels_: Ints
    _patients: Patients

    def _training_labels(self, n: int, samples: pd.Index | None) -> Ints:
        check_is_fitted(self, "labels_", msg="This needs the model as fitted, not a loaded one.")
        labels = pd.Series(np.asarray(self.labels_), self._patients.names)
        return match_samples(labels, "The training cohort", n, samples).to_numpy()

    def cross_validate(
        self,
        X: ProfilesLike,
        y: OutcomeLike,
        *,
        strata: GroupsLike = None,
        covariates: CovariatesLike = None,
        batch: GroupsLike = None,
        cv: int | str = 5,
        n_repeats: int | str = "auto",
        random_state: Seed = None,
        n_jobs: int | None = -1,
    ) -> evidence.CrossValidation:
        """Find out how well the subtypes predict, by refitting without each fold of patients.

        Parameters
        ----------
        X : DataFrame, array or dict of layers
            Samples × features.
        y : DataFrame or structured array
            Each patient's follow-up `time`, and whether it ended in the `event`.
        strata : Series or array, optional
            As in `fit`. Patients are only compared within a stratum.
        covariates : DataFrame or array, optional
            As in `fit`. The result then has the subtypes' `added_value`.
        batch : Series or array, optional
            As in `fit`.
        cv : int or "batch", default 5
            The number of folds, or "batch" to leave out one study at a time.
        n_repeats : int or "auto", default "auto"
            How often the folds are drawn; "auto" is 5 times up to 1,000 patients, and else once.
        random_state : int or Generator, optional
            Seeds the folds.
        n_jobs : int, default -1
            The most cores to use; -1 is all.

        Returns
        -------
        CrossValidation
            The held-out C-index with its interval, and each patient's held-out predictions.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(120, 90, random_state=0)
        >>> held_out = hcsnip.SurvivalSnipper().cross_validate(data.X, data.y, random_state=0)
        >>> 0.5 < held_out.ci_low < held_out.c_index < held_out.ci_high
        True
        """
        seed = check_seed(random_state)
        cohort, settings = check_refit(self, X, y, strata, covariates, batch)
        n, study = len(cohort), cohort.patients.batch
        by_batch = isinstance(cv, str) and cv == "batch"
        if not by_batch:
            splits = draw_folds(
                n, *evidence.check_folds(n, cv, n_repeats, 5 if n <= 1000 else 1), seed
            )
        elif study is None or study.max() == 0:
            raise InputError(
                'cv="batch" leaves one batch out, so it needs batch= with two or more.'
            )
        else:
            splits = splits_of(study)
        return evidence.name_folds(
            cohort, cross_validate(cohort, settings, splits, n_jobs), by_batch
        )

    def stability(
        self,
        X: ProfilesLike,
        y: OutcomeLike,
        *,
        strata: GroupsLike = None,
        covariates: CovariatesLike = None,
        batch: GroupsLike = None,
        n_resamples: int = 100,
        random_state: Seed = None,
        n_jobs: int | None = -1,
    ) -> evidence.Stability:
        """Find out whether the subtypes come back, by refitting on random parts of the cohort.

        Parameters
        ----------
        X : DataFrame, array or dict of layers
            The training profiles.
        y : DataFrame or structured array
            Each patient's follow-up `time`, and whether it ended in the `event`.
        strata : Series or array, optional
            As in `fit`.
        covariates : DataFrame or array, optional
            As in `fit`.
        batch : Series or array, optional
            As in `fit`.
        n_resamples : int, default 100
            The number of refits, each on four fifths of the patients.
        random_state : int or Generator, optional
            Seeds the resamples.
        n_jobs : int, default -1
            The most cores to use; -1 is all.

        Returns
        -------
        Stability
            Each cluster's mean overlap with its best match in the refits, and each patient's part.

        Examples
        --------
        >>> import hcsnip
        >>> data = hcsnip.datasets.simulate_cohort(90, 90, separation=2, random_state=0)
        >>> model = hcsnip.SurvivalSnipper().fit(data.X, data.y)
        >>> steady = model.stability(data.X, data.y, n_resamples=10, random_state=0)
        >>> bool((steady.per_cluster["stability"] > 0.8).all())
        True
        """
        seed, count = check_seed(random_state), check_count(n_resamples, "n_resamples")
        cohort, settings = check_refit(self, X, y, strata, covariates, batch)
        labels = self._training_labels(len(cohort), cohort.patients.names)
        overlap = stability(cohort, settings, labels - 1, count, seed, n_jobs)
        return evidence.name_overlaps(cohort.patients.names, labels, overlap)
