import pytest

import hcsnip as h


@pytest.fixture(scope="session")
def data():
    return h.datasets.simulate_cohort(120, 90, (1, 5, 25), separation=2, random_state=0)


@pytest.fixture(scope="session")
def model(data):
    return h.SurvivalSnipper().fit(data.X[:90], data.y[:90])


@pytest.fixture(scope="session")
def trial():
    return h.datasets.simulate_cohort(
        200, 60, (1, 2), separation=2, treatment_ratios=(4, 1 / 4), random_state=0
    )


@pytest.fixture(scope="session")
def blurred():
    """Subtypes that overlap, so that refits differ from each other."""
    return h.datasets.simulate_cohort(90, 30, (1, 3, 9), separation=0.7, random_state=3)
