"""Writing many PDF files quickly."""

import string
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from fontTools import subset
from fontTools.ttLib import TTFont
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont
from matplotlib.text import Text

_LAYOUT_TABLES = {"GSUB", "GPOS", "GDEF", "MATH", "FFTM"}


@contextmanager
def slim_fonts(figures: Iterable[Figure]) -> Iterator[None]:
    """Cut each font down to the figures' characters once, for as long as the block runs.

    Otherwise matplotlib parses a font of 6,000 glyphs for every file, which takes longer than
    drawing. Text in a font that the user chose is left alone.
    """
    users: dict[str, list[Text]] = {}
    for text in (text for figure in figures for text in figure.findobj(Text) if text.get_text()):
        path = str(findfont(text.get_fontproperties()))
        if Path(path).name.startswith("DejaVuSans") and len(text.get_fontfamily()) == 1:
            users.setdefault(path, []).append(text)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, ExitStack() as afterwards:
        for path, texts in users.items():
            slim = Path(folder, Path(path).name)
            # Ticks are written anew at each drawing, and matplotlib measures a line by "lp".
            _cut(path, slim, "".join([string.digits, ".,−-+e%lp", *(t.get_text() for t in texts)]))
            for text in texts:
                usual, own = text.get_fontproperties(), text.get_fontproperties().copy()
                own.set_file(slim)
                text.set_fontproperties(own)
                afterwards.callback(text.set_fontproperties, usual)
        yield


def _cut(source: str, target: Path, characters: str) -> None:
    options = subset.Options(legacy_kern=True, glyph_names=True, notdef_outline=True, hinting=False)
    cutter = subset.Subsetter(options)
    cutter.populate(text=characters)
    with TTFont(source) as font:
        # The subsetter would parse these even if told to drop them.
        for table in _LAYOUT_TABLES & set(font.keys()):
            del font[table]
        cutter.subset(font)
        font.save(target)
