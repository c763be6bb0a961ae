import shutil
import signal
from pathlib import Path

import pytest
from cli.commands import COHORT, hcsnip

from hcsnip.report import page
from hcsnip.report.folder import replacing_results


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def publish(folder, text, *names):
    with replacing_results(folder) as scratch:
        for name in names:
            (scratch / name).write_text(text)


def visible(folder):
    return {name: data.decode() for name, data in contents(folder).items() if name[0] != "."}


@pytest.mark.parametrize(("failure", "status"), [(KeyboardInterrupt, 130), (OSError("full"), 1)])
def test_a_run_that_stops_while_writing_changes_nothing(home, fitted, monkeypatch, failure, status):
    def stop(*_):
        raise failure

    before = contents(home / "fit")
    monkeypatch.setattr(page, "_draw", stop)
    hcsnip(home, f"fit {COHORT} --out fit --permutations 1 --min-cluster-size 60", status)
    assert contents(home / "fit") == before


def test_treat_after_fit_leaves_only_its_own_and_the_users_files(home, fitted, treated):
    folder = shutil.copytree(home / "fit", home / "again")
    (folder / "figures/mine.pdf").write_text("mine")
    hcsnip(home, f"treat {COHORT} --out again --arm centre --permutations 1")
    assert set(contents(folder)) == {*contents(home / "treat"), "figures/mine.pdf"}
    assert (folder / "recommendations.csv").read_text().count("\n") == 1 + 89


def test_files_that_the_user_made_or_edited_are_renamed(tmp_path):
    publish(tmp_path, "first", "same", "stale", "edited", "figures/edited")
    for name in ("edited", "edited.bak", "figures/edited", "own", "unrelated"):
        (tmp_path / name).write_text(f"my {name}")
    with pytest.warns(UserWarning, match="it is kept as") as told:
        publish(tmp_path, "second", "same", "edited", "own")
    assert len(told) == 3
    assert visible(tmp_path) == {
        **dict.fromkeys(("same", "edited", "own"), "second"),
        "edited.bak": "my edited.bak",
        "edited.bak1": "my edited",
        "figures/edited.bak": "my figures/edited",
        "own.bak": "my own",
        "unrelated": "my unrelated",
    }


def test_an_interrupt_cannot_mix_two_runs(tmp_path, monkeypatch):
    def interrupted_move(path, destination, move=Path.replace):
        signal.raise_signal(signal.SIGINT)
        return move(path, destination)

    publish(tmp_path, "first", "a", "b")
    handler = signal.getsignal(signal.SIGINT)
    monkeypatch.setattr(Path, "replace", interrupted_move)
    publish(tmp_path, "second", "a", "b")
    assert visible(tmp_path) == {"a": "second", "b": "second"}
    assert signal.getsignal(signal.SIGINT) is handler
