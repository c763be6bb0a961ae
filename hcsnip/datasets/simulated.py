"""Simulated cohorts whose subtypes part at different depths of the tree."""

import os
from collections.abc import Sequence

import numpy as np
import pandas as pd

from hcsnip.datasets.dataset import Dataset
from hcsnip.support.checks import as_floats, check_count, check_number, check_seed
from hcsnip.support.errors import InputError
from hcsnip.support.limits import check_simulated_size
from hcsnip.support.types import Floats, Seed
from hcsnip.support.writing import staged_folder

_MEDIAN_MONTHS = 60


def simulate_cohort(
    n_samples: int = 120,
    n_features: int = 300,
    hazard_ratios: Sequence[float] = (1, 3, 9),
    *,
    separation: float = 1.0,
    nuisance: float = 0.0,
    censoring: float = 0.3,
    treatment_ratios: Sequence[float] | None = None,
    random_state: Seed = None,
) -> Dataset:
    """Draw a cohort whose subtypes are known and equally large.

    Subtype 1 parts from all the others first, then subtype 2 from the rest, and so on. Each split
    moves its own tenth of the features, by 0.8 times as much as the split before.

    Parameters
    ----------
    n_samples : int, default=120
        The number of patients.
    n_features : int, default=300
        The number of features.
    hazard_ratios : sequence of float, default=(1, 3, 9)
        A hazard for each subtype. At a ratio of 1, median survival is 60 months.
    separation : float, default=1.0
        How far the first split moves each side, in standard deviations of the noise.
    nuisance : float, default=0.0
        The same for a split within subtype 1 that has no bearing on survival.
    censoring : float, default=0.3
        The expected share of patients whose event is not seen.
    treatment_ratios : sequence of float, optional
        For each subtype, the hazard of arm "B" over that of arm "A". If given, patients are
        randomised to two equal arms, in the clinical column "arm".
    random_state : int, numpy.random.Generator, optional
        Seeds the random draws.

    Returns
    -------
    Dataset
        The cohort, with times in months. The clinical column "subtype" holds the truth, from 1.

    Examples
    --------
    >>> import hcsnip
    >>> data = hcsnip.datasets.simulate_cohort(60, 40, random_state=0)
    >>> data.clinical.columns.tolist()
    ['time', 'event', 'subtype']
    """
    hazards = check_ratios(hazard_ratios, "hazard_ratios", np.size(hazard_ratios))
    k = len(hazards)
    n, p = check_count(n_samples, "n_samples", 2 * k), check_count(n_features, "n_features", k)
    check_simulated_size(n, p)
    censoring = check_number(censoring, "censoring", 0, 0.99)
    rng = np.random.default_rng(check_seed(random_state))
    subtype = rng.permutation(n) % k
    values = np.empty((n, p))
    for row in values:  # one call would keep Ctrl-C waiting
        rng.standard_normal(out=row)
    width = max(p // max(10, k), 1)
    for split in range(k):
        if split < k - 1:
            shift = separation * 0.8**split * np.sign(subtype - split - 0.5) * (subtype >= split)
        else:
            shift = nuisance * rng.choice([-1, 1], n) * (subtype == 0)
        values[:, split * width : (split + 1) * width] += np.outer(
            shift, rng.choice([-1, 1], width)
        )

    columns = {"subtype": subtype + 1}
    rate = np.log(2) / _MEDIAN_MONTHS * hazards[subtype]
    if treatment_ratios is not None:
        in_b = rng.permutation(n) % 2 == 1
        rate *= np.where(in_b, check_ratios(treatment_ratios, "treatment_ratios", k)[subtype], 1)
        columns["arm"] = np.where(in_b, "B", "A")
    samples = pd.Index([f"P{i + 1:0{len(str(n))}}" for i in range(n)], name="sample")
    clinical = draw_survival(rate, censoring, rng).assign(**columns).set_axis(samples)
    genes = [f"gene{j + 1:0{len(str(p))}}" for j in range(p)]
    return Dataset("Simulated cohort", pd.DataFrame(values, samples, genes, copy=False), clinical)


def check_ratios(ratios: Sequence[float], name: str, k: int) -> Floats:
    values = as_floats(ratios, name)
    if k == 0 or values.shape != (k,) or not (np.isfinite(values) & (values > 0)).all():
        raise InputError(f"{name} needs one positive number per subtype; got {ratios!r}.")
    return values


def draw_survival(rate: Floats, censoring: float, rng: np.random.Generator) -> pd.DataFrame:
    """Exponential `time` and `event` at these hazards, with about this share censored."""
    from scipy.optimize import brentq

    def excess(log_loss: float) -> float:
        return float(np.mean(1 / (1 + rate * np.exp(-log_loss)))) - max(censoring, 1e-15)

    death = rng.exponential(1 / rate)
    lost = rng.exponential(size=len(rate)) / np.exp(brentq(excess, -100, 100))
    return pd.DataFrame({"time": np.minimum(death, lost), "event": death <= lost})


def write_example(folder: str | os.PathLike[str]) -> None:
    """Write the files of a simulated cohort, to try the command line on.

    They are profiles.csv and clinical.csv for 160 patients, and new_profiles.csv for 5 more.

    Parameters
    ----------
    folder : str or path
        Where to write them.

    Examples
    --------
    >>> import hcsnip
    >>> hcsnip.datasets.write_example("example")
    """
    cohort = simulate_cohort(
        165, 120, (0.5, 2.5, 15), separation=1.5, treatment_ratios=(3, 1, 1 / 3), random_state=2015
    )
    genes = cohort.expr.round(2).rename_axis(index="gene", columns=None)
    clinical = cohort.clinical.iloc[:160].round(1).astype({"event": int})
    with staged_folder(folder) as scratch:
        genes.iloc[:, :160].to_csv(scratch / "profiles.csv", lineterminator="\n")
        genes.iloc[:, 160:].to_csv(scratch / "new_profiles.csv", lineterminator="\n")
        clinical.rename(columns={"time": "months", "event": "died"}).to_csv(
            scratch / "clinical.csv", lineterminator="\n"
        )
