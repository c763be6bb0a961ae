import pytest
from shared_files import ROOT, shared

import hcsnip as h
from hcsnip import datasets


def test_example_files_are_what_the_simulator_writes(tmp_path):
    datasets.write_example(tmp_path)
    for name in ("profiles.csv", "clinical.csv", "new_profiles.csv"):
        assert (tmp_path / name).read_text() == (ROOT / "data" / name).read_text()


def test_simulator_meets_its_settings():
    data = datasets.simulate_cohort(3000, 10, (1, 4), censoring=0.4, random_state=0)
    totals = data.clinical.groupby("subtype").sum()
    rates = totals.event / totals.time
    assert rates[2] / rates[1] == pytest.approx(4, rel=0.15)
    assert data.status.mean() == pytest.approx(0.6, abs=0.03)


def test_download_is_checked_and_cached(tmp_path, monkeypatch):
    import shutil

    source, downloads = shared("data/BullingerLeukemia.rda"), []

    def download(url, target, _):
        downloads.append(url)
        shutil.copyfile(source, target)

    monkeypatch.delenv("HCSNIP_DATA", raising=False)
    monkeypatch.setattr("pooch.os_cache", lambda _: tmp_path)
    monkeypatch.setattr("pooch.core.choose_downloader", lambda *_, **__: download)
    assert datasets.load_leukemia().X.shape == datasets.load_leukemia().X.shape == (116, 1571)
    assert len(downloads) == 1
    with pytest.raises(OSError, match="Could not download.*TcgaGBM"):
        datasets.load_glioblastoma()


def test_a_wrong_file_is_refused(tmp_path):
    with pytest.raises(h.InputError, match="does not exist"):
        datasets.load_glioblastoma(tmp_path)
    (tmp_path / "TcgaGBM.rda").write_text("something else")
    with pytest.raises(h.InputError, match="checksum"):
        datasets.load_glioblastoma(tmp_path)
