"""The tutorial, followed to the letter: its commands run, and print what it shows."""

import lzma
import re
import shutil

import pandas as pd
from cli.commands import hcsnip
from shared_files import ROOT, shared

TUTORIAL = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
STEPS = re.findall(r"```sh\nhcsnip (.*?)\n```\n\n```text\n(.*?)\n```", TUTORIAL, flags=re.S)


def test_tutorial(tmp_path, monkeypatch):
    for clinical in shared("cohorts/glioma").glob("*.clinical.csv"):
        study = clinical.name.split(".")[0]
        profiles = lzma.decompress(clinical.with_name(f"{study}.mrna.tsv.xz").read_bytes())
        (tmp_path / f"{study}.tsv").write_bytes(profiles)
        shutil.copyfile(clinical, tmp_path / f"{study}.csv")
    monkeypatch.chdir(tmp_path)
    # Drawing four reports would take most of the time, and other tests look at the figures.
    monkeypatch.setattr("hcsnip.report.page._draw", lambda figure, kind: b"<svg/>")

    assert len(STEPS) == TUTORIAL.count("```sh")
    for command, shown in STEPS:
        is_refused = f"hcsnip {command.split()[0]}:" in shown
        printed = hcsnip(tmp_path, command.replace("\\\n", ""), status=int(is_refused))
        pattern = ".*".join(re.escape(part.strip()) for part in shown.split("…"))
        assert re.search(pattern, printed.err + printed.out, flags=re.S), printed
    for code in re.findall(r"```python\n(.*?)```", TUTORIAL, flags=re.S):
        exec(code, {})
    assert (tmp_path / "two_studies.png").exists()

    for folder in ("freije", "phillips", "five"):
        c_index = pd.read_csv(f"{folder}/c_index.csv", index_col=0)["c_index"]["subtypes"]
        assert re.search(rf"C-index\*? (of the subtypes is|is|of) {c_index:.2f}\b", TUTORIAL)
    first, *_, last = pd.read_csv("phillips/median_survival.csv")["median_survival"]
    assert f"from {first} months in subtype 1 to {last} in subtype 4" in TUTORIAL
