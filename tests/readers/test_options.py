"""Options are declared once, and messages spell them as the caller would."""

import inspect

import pytest

from hcsnip import InputError
from hcsnip.cli import main
from hcsnip.readers import read_cohort, read_profiles, read_table


def test_a_message_names_the_option_for_python_or_the_shell(write, capsys, tmp_path):
    profiles = write("gene\tA\tB\ng\t1,234\t987\n", "x.tsv")
    clinical = write("id,t,e\nA,1,1\nB,2,0\n")
    with pytest.raises(InputError, match='with `decimal="point"` or `decimal="comma"`'):
        read_cohort(profiles, clinical, time="t", event="e")
    line = ["fit", profiles, clinical, "--time", "t", "--event", "e", "--out", tmp_path / "out"]
    assert main(list(map(str, line))) == 1
    assert "with --decimal point or --decimal comma." in capsys.readouterr().err


@pytest.mark.parametrize("reader", [read_cohort, read_profiles, read_table])
def test_help_lists_each_option(reader):
    for name in ("sheet", "r_object", "encoding", "decimal"):
        assert name in inspect.signature(reader).parameters
        assert f"\n{name} : " in inspect.getdoc(reader)


def test_a_misspelled_option_is_refused(write):
    with pytest.raises(TypeError, match="'shet'"):
        read_table(write("id,t\nA,1\n"), shet="Patients")
