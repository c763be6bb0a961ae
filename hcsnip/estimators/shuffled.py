"""Outcomes that scikit-learn's `permutation_test_score` has shuffled on purpose."""

import inspect
from typing import Any

import pandas as pd


def keep_shuffled(X: Any, y: Any) -> Any:
    """`y`, or within a shuffle, its rows under the names of the patients they were dealt to.

    That function moves each outcome together with its name, so matching by name would refuse the
    shuffle or undo it. A fold of such a `y` looks just like the outcomes of the wrong patients,
    which must stay an error. Only the caller tells the two apart.
    """
    if not isinstance(y, pd.DataFrame) or not _is_within_shuffle():
        return y
    return y.set_axis(X.index) if isinstance(X, pd.DataFrame) else y.reset_index(drop=True)


def _is_within_shuffle() -> bool:
    frame = inspect.currentframe()
    while frame is not None and frame.f_back is not None:
        is_sklearn = frame.f_globals.get("__name__", "").startswith("sklearn.")
        if is_sklearn and frame.f_code.co_name == "_permutation_test_score":
            # The observed data are scored by a direct call, and the shuffles through joblib.
            return frame.f_back.f_code.co_name != "permutation_test_score"
        frame = frame.f_back
    return False
