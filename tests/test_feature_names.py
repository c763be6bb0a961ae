import pytest

from hcsnip.support.feature_names import feature_key, match_features


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("TP53", "Tp53", True),
        ("ENSG00000141510.17", "ensg00000141510", True),
        ("ENSMUSG00000059552.3", "ENSMUSG00000059552.14", True),
        ("ENSG00000182378.14_PAR_Y", "ENSG00000182378.14", False),
        ("AC000061.1", "AC000061.2", False),
        ("ENSA.1", "ENSA", False),
    ],
)
def test_keys(one, other, same):
    assert (feature_key(one) == feature_key(other)) == same


def test_the_same_spelling_wins_and_doubt_matches_nothing():
    wanted = ["TP53", "Myc", "MYC", "egfr", "KRAS", "absent", "TP53"]
    available = ["MYC", "tp53", "EGFR", "Egfr", "KRAS", "KRAS"]
    assert list(match_features(wanted, available)) == [1, -1, 0, -1, 4, -1, 1]
