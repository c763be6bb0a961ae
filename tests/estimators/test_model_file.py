import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from shared_files import ROOT

import hcsnip as h

SAVED = Path(__file__).parent / "saved"


@pytest.mark.parametrize("name", sorted(path.stem for path in SAVED.glob("*.json")))
def test_files_of_every_format_version_open(name):
    """Each was written by the release that introduced its version. Never write them again."""
    model, X = (
        h.load_model(SAVED / f"{name}.json"),
        pd.read_csv(SAVED / "patients.tsv", sep="\t", index_col=0),
    )
    options = {"covariates": X[["age", "site"]]} if "adjusted" in name else {}
    X = X.drop(columns=["age", "site"])
    if "layered" in name:
        X = {"even": X.iloc[:, ::2], "odd": X.iloc[:, 1::2]}
    table = model.recommend(X) if "selector" in name else model.margins(X, **options)
    assert_frame_equal(
        table,
        pd.read_csv(SAVED / f"{name}.csv", index_col=0),
        check_dtype=False,
        check_names=False,
        check_index_type=False,
    )
    assert_frame_equal(
        model.summary().reset_index(), pd.read_csv(SAVED / f"{name}.summary.csv"), check_dtype=False
    )


def test_a_loaded_model_predicts_identically(model, data, tmp_path):
    model.save(tmp_path / "model.json")
    loaded = h.load_model(tmp_path / "model.json")
    assert_frame_equal(loaded.margins(data.X), model.margins(data.X), check_exact=True)
    assert_frame_equal(loaded.summary(), model.summary(), check_exact=True)
    curves = [each.predict_survival_function(data.X, True) for each in (model, loaded)]
    assert np.array_equal(*curves) and loaded.get_params() == model.get_params()
    loaded.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == (tmp_path / "model.json").read_text()


def test_the_file_records_the_settings_of_the_fit(trial, tmp_path):
    snipper, path = h.SurvivalSnipper(metric="spearman"), tmp_path / "model.json"
    snipper.fit(trial.X, trial.y).set_params(metric="euclidean").save(path)
    assert h.load_model(path).metric == "spearman"
    selector = h.TreatmentSelector(snipper).fit(trial.X, trial.y, trial.clinical.arm)
    selector.set_params(snipper__metric="cor").save(path)
    h.load_model(path).set_params(snipper=None).save(path)
    assert h.load_model(path).snipper.metric == "euclidean"


def test_the_file_holds_no_patient(model, data, tmp_path):
    model.save(tmp_path / "model.json")
    text = (tmp_path / "model.json").read_text()
    assert not any(sample in text for sample in data.X.index)
    assert not any(str(value) in text for value in data.X.iloc[0])
    tiny = h.SurvivalSnipper(min_cluster_size=1, features="all", metric="euclidean")
    tiny.fit(data.X[:12].mul([100] + [1] * 11, axis=0), data.y[:12])
    with pytest.raises(h.InputError, match="one patient"):
        tiny.save(tmp_path / "model.json")
    assert (tmp_path / "model.json").read_text() == text


def test_a_failed_write_keeps_the_old_file(model, tmp_path, monkeypatch):
    (tmp_path / "model.json").write_text("earlier")

    def full_disk(path, *_, **__):
        path.write_bytes(b"half")
        raise OSError("No space left")

    monkeypatch.setattr(Path, "write_text", full_disk)
    with pytest.raises(OSError):
        model.save(tmp_path / "model.json")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_mutated_files_are_refused_or_harmless(model, data, tmp_path):
    path, rng = tmp_path / "model.json", np.random.default_rng(0)
    model.save(path)
    original, expected, refused = path.read_bytes(), model.margins(data.X), 0
    for _ in range(200):
        place, change = (
            rng.integers(rng.choice([200, len(original)])),
            rng.choice([b"", b"7", b'"', b"-", b"\xff"]),
        )
        path.write_bytes(original[:place] + change + original[place + rng.choice([1, 40, 10**6]) :])
        try:
            assert_frame_equal(h.load_model(path).margins(data.X), expected)
        except h.InputError:
            refused += 1
    assert refused > 150


def test_other_files_are_named_for_what_they_are(model, tmp_path):
    path = tmp_path / "model.json"
    model.save(path)
    newer = json.dumps(json.loads(path.read_text()) | {"format_version": 99})
    for text, message in [
        (newer, "version 99"),
        ("[1]", "not an hcsnip model"),
        ((ROOT / "data/clinical.csv").read_text(), "not whole JSON"),
    ]:
        path.write_text(text)
        with pytest.raises(h.InputError, match=message):
            h.load_model(path)
