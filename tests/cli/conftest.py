import pytest
from cli.commands import CLASS, COHORT, FORMULA, hcsnip, write_cohort


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("cohort")


@pytest.fixture(scope="session", autouse=True)
def cohort(home):
    return write_cohort(home)


@pytest.fixture(scope="session")
def fitted(home):
    """What `fit` printed; its files are in home/fit."""
    genes = "\t".join(f"GENE{j}" for j in range(1, 13))
    (home / "sets.gmt").write_text(f"{FORMULA}\t\t{genes}\n")
    shown = f"--pqa '{CLASS}' Centre --describe '{CLASS}' age --label 'Age=age in years'"
    options = f"--permutations 39 --seed 3 --gene-sets sets.gmt --times 10 20 {shown}"
    return hcsnip(home, f"fit {COHORT} --out fit {options}")


@pytest.fixture(scope="session")
def treated(home):
    """What `treat` printed; its files are in home/treat."""
    options = "--arm arm --arms 2 1 --new new.csv --permutations 19 --seed 3"
    return hcsnip(home, f"treat {COHORT} --out treat {options}")
