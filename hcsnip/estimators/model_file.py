"""`load_model`: from a model file to the estimator that wrote it."""

import os

from hcsnip.estimators.snipper import SurvivalSnipper
from hcsnip.estimators.treatment import TreatmentSelector
from hcsnip.model.file import read_model
from hcsnip.support.errors import InputError


def load_model(path: str | os.PathLike[str]) -> SurvivalSnipper | TreatmentSelector:
    """Read a model that `save` wrote, in this or any earlier release.

    The file is data only: loading runs no code from it.

    Parameters
    ----------
    path : str or path
        The model file.

    Returns
    -------
    SurvivalSnipper or TreatmentSelector
        It predicts as the saved model did, but knows nothing of the training patients.

    Examples
    --------
    >>> import hcsnip, pathlib, tempfile
    >>> data = hcsnip.datasets.simulate_cohort(60, 30, random_state=0)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "model.json")
    ...     hcsnip.SurvivalSnipper().fit(data.X, data.y).save(path)
    ...     hcsnip.load_model(path).n_features_in_
    30
    """
    saved = read_model(path)
    try:
        snipper = SurvivalSnipper(**saved.settings or {})
    except TypeError as error:
        raise InputError(f"{path} does not hold a complete model ({error!r}).") from None
    estimator: SurvivalSnipper | TreatmentSelector = snipper
    if saved.arms is None:
        snipper._tables = saved.tables
    else:
        estimator = TreatmentSelector(None if saved.settings is None else snipper)
        estimator.arms_, estimator._tables = saved.arms, saved.tables
    estimator.model_, estimator._fit_settings = saved.model, saved.settings
    return estimator
