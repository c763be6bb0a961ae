import numpy as np
import pytest
from scipy.stats import norm

from hcsnip import InputError, SurvivalSnipper, power
from hcsnip.power.survival import _power

DESIGN = power.Design(40, 30, 2, 8)
QUICK = {"model": SurvivalSnipper(features="all"), "random_state": 0}
pytestmark = pytest.mark.filterwarnings("ignore:.*short of the target")


def test_equal_hazards_reject_at_the_level():
    table = power.survival_power(DESIGN, 3, (1, 1), 30, alpha=0.2, censoring=0.6, **QUICK).table
    assert table.loc[30, "ci_low"] < 0.2 < table.loc[30, "ci_high"]
    assert table.loc[30, "n_events"] == pytest.approx(12, abs=0.8)


@pytest.mark.parametrize("n_permutations", [None, 9])
def test_default_sizes_stop_at_the_first_with_enough_power(n_permutations):
    options = {"alpha": 0.2, "n_repeats": 8, "n_permutations": n_permutations, **QUICK}
    result = power.survival_power(DESIGN, 3, (1, 10), **options)
    assert result.n_samples == 50
    assert result.table["power"].to_dict() == {50: 1}


def test_a_cohort_without_events_counts_as_a_miss():
    options = {"censoring": 0.99, "n_repeats": 20, "n_permutations": 19, **QUICK}
    with pytest.warns(UserWarning, match="12 patients give only 0% power"):
        assert power.survival_power(DESIGN, 3, (1, 10), 12, **options).n_samples is None


def test_pooled_power_matches_theory_for_a_normal_statistic():
    rng = np.random.default_rng(0)
    observed, null = rng.normal(2, size=(20, 30)), rng.normal(size=(20, 30, 16))
    found, low, high = np.transpose(
        [_power(*draw, 0.05, True, rng) for draw in zip(observed, null, strict=True)]
    )
    expected = norm.sf(norm.isf(0.05) - 2)
    assert found.mean() == pytest.approx(expected, abs=0.04)
    assert np.mean((low <= expected) & (expected <= high)) >= 0.9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hazard_ratios": (1, 2, 3)}, "one positive number per subtype"),
        ({"hazard_ratios": (0, 2)}, "one positive number per subtype"),
        ({"censoring": 1}, "censoring must be"),
        ({"n_permutations": 10}, "at least 19"),
        ({"model": "ward"}, "must be a SurvivalSnipper"),
    ],
)
def test_refusals_name_the_cause(options, message):
    with pytest.raises(InputError, match=message):
        power.survival_power(DESIGN, 1, **{"hazard_ratios": (1, 2), **options})
