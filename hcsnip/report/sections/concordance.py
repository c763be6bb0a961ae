"""C-indices side by side: with and without the subtypes, by study, and by layer."""

from collections.abc import Mapping

import pandas as pd

from hcsnip import plots
from hcsnip.report.patients import Patients
from hcsnip.report.section import Block, Picture, Section, Table, Text
from hcsnip.report.wording import capital, sentences, with_intervals
from hcsnip.tables.gain import ADDED_VALUE

C_INDEX = (
    "The C-index is the chance that, of two patients, the one with the higher predicted risk has "
    "the event first: 0.5 is chance, and 1 is perfect."
)
_PREDICTIONS = {
    "subtypes": "The subtypes",
    "score": "Each patient’s own risk score",
    "one_height": "The best cut of the same tree at one height",
}


def gain_in_words(value: Mapping[str, float] | pd.Series, covariates: str) -> str:
    clearly = "a clear gain" if value["ci_low"] > 0 else "no clear gain"
    clearly = "a loss" if value["ci_high"] < 0 else clearly
    return (
        f"The C-index is {value['c_clinical']:.3f} for {covariates}, and "
        f"{value['c_combined']:.3f} with the subtypes added: {clearly} "
        f"({value['difference']:+.3f}; 95% interval {value['ci_low']:+.3f} to "
        f"{value['ci_high']:+.3f})."
    )


def added_value(value: Mapping[str, float] | pd.Series | None, covariates: str) -> Section:
    """`value` has the entries of `ADDED_VALUE`, all from patients outside the fit."""
    title = "What the subtypes add"
    if value is None:
        return Section(title)
    numbers = {name: value[name] for name in ADDED_VALUE}
    gain = f"{value['difference']:+.3f} ({value['ci_low']:+.3f} to {value['ci_high']:+.3f})"
    shown = {
        "Predicting from": [f"{capital(covariates)} alone", "The subtypes alone", "Both"],
        "C-index": [f"{value[name]:.3f}" for name in ADDED_VALUE[:3]],
        "Gain over the first row (95% interval)": ["", "", gain],
    }
    blocks = (
        Text(f"{C_INDEX} {gain_in_words(value, covariates)}"),
        Text(
            "The C-index moves little once the covariates predict well, so the subtypes can be "
            "significant in the tests and still show no clear gain here.",
            "note",
        ),
        Table(
            "added_value",
            pd.DataFrame([numbers]),
            shown,
            "Added value, in patients outside the fit",
        ),
    )
    methods = (
        "The added value is the difference in Harrell’s C between Cox models of the covariates "
        "with and without the subtypes, in patients that the models had not seen."
    )
    return Section(title, blocks, {"added_value": numbers}, methods)


def by_study(table: pd.DataFrame | None) -> Section:
    """`table` has `c_index`, `ci_low` and `ci_high`, and a row for each study."""
    title = "Does it hold in each study?"
    if table is None:
        return Section(title)
    text = (
        "Each study was predicted by subtypes found in the others. The 95% interval of the C-index "
        f"lies above chance in {(table['ci_low'] > 0.5).sum()} of {len(table)} studies. A small "
        "study’s interval is wide even if the subtypes hold there."
    )
    return _side_by_side(title, text, table, "batch", "study")


def by_layer(table: pd.DataFrame | None) -> Section:
    """`table` has a row for each layer's own score, with the `gain` of all over it; then all."""
    title = "What each layer predicts alone"
    if table is None or table["gain"].isna().all():
        return Section(title)
    # Each layer is judged among its own patients, so the gains compare better than the C-indices.
    best = table["gain"].idxmin()
    row = table.loc[best]
    text = (
        f"The best single layer is {best}, whose risk score has a C-index of {row['c_index']:.3f}. "
        f"Among the patients who have it, all layers together add {row['gain']:+.3f} (95% interval "
        f"{row['gain_low']:+.3f} to {row['gain_high']:+.3f})."
    )
    if not row["gain_low"] > 0:
        text += " That is no clear gain, so on this evidence one layer would do."
    return _side_by_side(title, text, table, "layer", "layer")


def concordance(patients: Patients, table: pd.DataFrame) -> list[Block]:
    """The blocks on the C-index of each of the `_PREDICTIONS` in `table`'s index."""
    shown = {
        "Predicting from": [_PREDICTIONS[name] for name in table.index],
        "C-index (95% interval)": with_intervals(table, "c_index", "{:.3f}"),
    }
    caption = sentences(
        patients.covariate_names and "From the profile alone: not adjusted for the covariates.",
        patients.strata_names and f"Patients are compared within each {patients.strata_names}.",
    )
    rows = table.reset_index(names="prediction")
    return [Text(C_INDEX), Table("c_index", rows, shown, "C-index in held-out patients", caption)]


def _side_by_side(title: str, text: str, table: pd.DataFrame, key: str, word: str) -> Section:
    rows, caption = table.reset_index(names=key), f"Held-out C-index by {word}"
    shown = {
        capital(word): table.index,
        "C-index (95% interval)": with_intervals(table, "c_index", "{:.3f}"),
    }
    blocks = (
        Text(text),
        Picture(f"by-{key}", plots.c_indices(table), caption),
        Table(f"by_{key}", rows, shown, caption),
    )
    return Section(title, blocks, {f"by_{key}": rows})
