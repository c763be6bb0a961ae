"""A report: a headline and a list of sections, as one page and as a folder of files."""

import json
import os
from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from hcsnip.plots.fonts import slim_fonts
from hcsnip.plots.style import fix_layout
from hcsnip.report.folder import FIGURES, replacing_results
from hcsnip.report.section import Block, Headline, Picture, Section, Table
from hcsnip.support.writing import spreadsheet_csv

_PIXELS_PER_INCH = 112


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    """A finished report. A notebook displays it, and `save` writes it to a folder.

    Attributes
    ----------
    summary : dict
        The numbers, as in summary.json.
    tables : dict of DataFrame
        Each table, by the name of its CSV file.
    figures : dict of Figure
        Each figure, by the name of its files.
    html : str
        The whole page, which needs no other file.
    headline : Headline
        The finding at the top of the page.
    sections : list of Section
        The page's sections, in order.
    save_model : function or None
        Writes the model's file for `save`, if the report has a model.
    """

    headline: Headline
    sections: Sequence[Section]
    save_model: Callable[[Path], None] | None = None

    def _parts(self) -> list[Headline | Section]:
        return [self.headline, *self.sections]

    def _blocks(self) -> list[Block]:
        return [block for section in self.sections for block in section.blocks]

    @property
    def summary(self) -> dict[str, Any]:
        numbers = {"finding": self.headline.finding, "evidence": self.headline.evidence}
        for part in self._parts():
            numbers.update(part.numbers)
        return _strict(numbers)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {block.name: block.data for block in self._blocks() if isinstance(block, Table)}

    @property
    def figures(self) -> dict[str, Figure]:
        return {block.name: block.figure for block in self._blocks() if isinstance(block, Picture)}

    @cached_property
    def _drawings(self) -> dict[str, bytes]:
        return {name: _draw(figure, "svg") for name, figure in self.figures.items()}

    @property
    def html(self) -> str:
        return self._render(contents=True)

    def _render(self, contents: bool) -> str:
        environment = Environment(
            loader=PackageLoader("hcsnip.report"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        return environment.get_template("page.html").render(
            headline=self.headline,
            sections=[section for section in self.sections if section.is_printed],
            methods=[part.methods for part in self._parts() if part.methods],
            summary=self.summary,
            contents=contents,
            images={name: b64encode(svg).decode() for name, svg in self._drawings.items()},
            kind=lambda block: type(block).__name__,
            width=lambda figure: round(figure.get_figwidth() * _PIXELS_PER_INCH),
        )

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the page, the summary, the model, and every table and figure.

        Parameters
        ----------
        folder : path
            Made if need be. An earlier report in it is replaced; other files are kept.

        Returns
        -------
        Path
            That of report.html.

        Examples
        --------
        >>> import hcsnip
        >>> cohort = hcsnip.datasets.simulate_cohort(40, 20, (1, 9), random_state=0)
        >>> report = hcsnip.subtype_report(hcsnip.SurvivalSnipper(), cohort, n_permutations=19)
        >>> report.save("results").name
        'report.html'
        """
        with replacing_results(Path(folder)) as scratch:
            if self.save_model is not None:
                self.save_model(scratch / "model.json")
            for name, drawing in self._drawings.items():
                (scratch / FIGURES / f"{name}.svg").write_bytes(drawing)
            with slim_fonts(self.figures.values()):
                for name, figure in self.figures.items():
                    (scratch / FIGURES / f"{name}.pdf").write_bytes(_draw(figure, "pdf"))
            texts = {
                "report.html": self.html,
                "summary.json": json.dumps(self.summary, indent=2, allow_nan=False) + "\n",
                **{f"{name}.csv": spreadsheet_csv(table) for name, table in self.tables.items()},
            }
            for name, text in texts.items():
                # A file's name may hold bytes that are not text.
                (scratch / name).write_text(text, encoding="utf-8", errors="replace")
        return Path(folder) / "report.html"

    def __repr__(self) -> str:
        return f"{self.headline.finding}. {self.headline.evidence}"

    def _repr_html_(self) -> str:
        # A frame keeps the styles apart. Links in it would lead to the notebook's own address.
        page = escape(self._render(contents=False))
        size = 'style="width: 100%; height: 48rem; border: 0"'
        return f'<iframe title="Report" sandbox {size} srcdoc="{page}"></iframe>'


def _draw(figure: Figure, kind: str) -> bytes:
    fix_layout(figure)
    drawing = BytesIO()
    figure.savefig(drawing, format=kind)
    return drawing.getvalue()


def _strict(value: Any) -> Any:
    """JSON's own types only: null stands for a number that is infinite or undefined."""
    if isinstance(value, pd.DataFrame):
        return _strict(value.to_dict("records"))
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not np.isfinite(value):
        return None
    return value if isinstance(value, str | int | float | None) else str(value)
