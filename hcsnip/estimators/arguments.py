"""The forms that the estimators' arguments may take."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

ProfilesLike: TypeAlias = pd.DataFrame | ArrayLike | Mapping[str, pd.DataFrame]
OutcomeLike: TypeAlias = pd.DataFrame | NDArray[np.void]
GroupsLike: TypeAlias = pd.Series | ArrayLike | None
CovariatesLike: TypeAlias = pd.DataFrame | ArrayLike | Mapping[str, object] | None
