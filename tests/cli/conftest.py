import pytest
from cli.commands import CLASS, COHORT, hcsnip, write_cohort


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("cohort")


@pytest.fixture(scope="session", autouse=True)
def cohort(home):
    return write_cohort(home)


@pytest.fixture(scope="session")
def fitted(home):
    """What `fit` printed; its files are in home/fit."""
    return hcsnip(home, f"fit {COHORT} --out fit --permutations 39 --seed 3 --pqa '{CLASS}' Centre")


@pytest.fixture(scope="session")
def treated(home):
    """What `treat` printed; its files are in home/treat."""
    options = "--arm arm --arms 2 1 --new new.csv --permutations 19 --seed 3"
    return hcsnip(home, f"treat {COHORT} --out treat {options}")
