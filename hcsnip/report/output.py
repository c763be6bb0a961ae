"""Writing a run's files: the page, its figures, the tables, the summary and the model."""

import json
from base64 import b64encode
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from hcsnip import plots
from hcsnip.estimators.significance import PermutationTest
from hcsnip.estimators.snipper import SurvivalSnipper
from hcsnip.estimators.treatment import TreatmentSelector
from hcsnip.kernels.two_groups import RATIO_COLUMNS
from hcsnip.plots.survival import ratio_in_words
from hcsnip.report.folder import FIGURES, replacing_results
from hcsnip.report.run import FOLDS, LEVEL, Run
from hcsnip.support.writing import spreadsheet_csv

_PIXELS_PER_INCH = 112


def number(value: float) -> str:
    """Three significant digits, and never an exponent or fewer digits than the whole part has."""
    if not np.isfinite(value):
        return "not estimable" if np.isnan(value) else "∞"
    if abs(value) >= 100:
        return f"{value:,.0f}"
    return np.format_float_positional(value + 0.0, precision=3, fractional=False, trim="-")


def median_time(value: float) -> str:
    return "not reached" if np.isinf(value) else number(value)


def null_figure(test: PermutationTest) -> Figure:
    return plots.permutation_null(
        test.null_distribution, test.statistic, pvalue=test.pvalue, label=test.label
    )


def write_results(
    folder: Path,
    run: Run,
    model: SurvivalSnipper | TreatmentSelector,
    template: str,
    summary: dict[str, Any],
    tables: dict[str, pd.DataFrame],
    figures: dict[str, Figure],
) -> None:
    """The page is filled from `summary`, so that it and summary.json cannot disagree."""
    with replacing_results(folder) as scratch:
        model.save(scratch / "model.json")
        images = {name: _save(figure, scratch / FIGURES / name) for name, figure in figures.items()}
        page = _templates().get_template(template).render(summary, images=images)
        texts = {
            "report.html": page,
            "summary.json": json.dumps(_strict(summary), indent=2, allow_nan=False) + "\n",
            "excluded.csv": spreadsheet_csv(run.cohort.excluded),
            **{f"{name}.csv": spreadsheet_csv(table) for name, table in tables.items()},
        }
        for name, text in texts.items():
            # A file's name may hold bytes that are not text.
            (scratch / name).write_text(text, encoding="utf-8", errors="replace")
    run.announce(f"\n{summary['finding']}. {summary['evidence']}")
    run.announce(f"Report: {folder / 'report.html'}")


def _save(figure: Figure, stem: Path) -> dict[str, Any]:
    """Save as PDF and SVG, and return what the page needs to embed the latter."""
    figure.savefig(stem.with_suffix(".pdf"))
    figure.set_layout_engine("none")  # The layout is found, and finding it takes half the time.
    figure.savefig(stem.with_suffix(".svg"))
    data = b64encode(stem.with_suffix(".svg").read_bytes()).decode()
    return {"data": data, "width": round(figure.get_figwidth() * _PIXELS_PER_INCH)}


def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("hcsnip.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=number, median_time=median_time, whole="{:,}".format)
    environment.filters["ratio"] = lambda row: ratio_in_words(
        np.array([row[name] for name in RATIO_COLUMNS])
    )
    environment.globals.update(cluster_color=plots.cluster_color, level=LEVEL, folds=FOLDS)
    return environment


def _strict(value: Any) -> Any:
    """JSON's own types only: null stands for a number that is infinite or undefined."""
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_strict(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not np.isfinite(value) else value
