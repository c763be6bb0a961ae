"""A Sphinx extension that writes the API reference and the vignettes' pages to docs/generated."""

import contextlib
import importlib
import inspect
import io
import logging
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import matplotlib
from matplotlib.figure import Figure

import hcsnip
from hcsnip import readers

ROOT = Path(__file__).resolve().parents[2]
OUT = ROOT / "docs" / "generated"


def public_modules():
    inner = (getattr(hcsnip, name) for name in hcsnip.__all__)
    return [hcsnip, readers, *filter(inspect.ismodule, inner)]


def returned_classes(thing):
    """The package's own classes that a function, or a method of a class, says that it returns."""
    calls = dict(inspect.getmembers(thing)).values() if inspect.isclass(thing) else [thing]
    for call in filter(inspect.isfunction, calls):
        if call.__module__.startswith("hcsnip.") and not call.__name__.startswith("_"):
            for name in re.findall(r"\w+", str(call.__annotations__.get("return"))):
                kind = getattr(sys.modules[call.__module__], name, None)
                if inspect.isclass(kind) and kind.__module__.startswith("hcsnip."):
                    yield kind


def entry(module, name):
    thing = getattr(importlib.import_module(module), name)
    if not inspect.isclass(thing):
        return f".. autofunction:: {module}.{name}\n"
    members = ", ".join(
        member
        for member, value in inspect.getmembers(thing)
        if not re.match(r"_|set_\w+_request", member)
        and getattr(
            getattr(value, "fget", None) or getattr(value, "func", value), "__module__", ""
        ).startswith("hcsnip.")
    )
    return f".. autoclass:: {module}.{name}\n" + (f"   :members: {members}\n" if members else "")


def page(title, introduction, entries):
    return "\n".join([title, "=" * len(title), "", introduction, "", *entries])


def write_reference():
    exported = []
    for module in public_modules():
        names = [n for n in sorted(module.__all__, key=str.lower) if callable(getattr(module, n))]
        exported += [getattr(module, name) for name in names]
        entries = [entry(module.__name__, name) for name in names]
        text = page(module.__name__, inspect.getdoc(module) or "", entries)
        (OUT / "api" / f"{module.__name__}.rst").write_text(text, encoding="utf-8")
    results = {kind for thing in exported for kind in returned_classes(thing)} - set(exported)
    entries = [entry(k.__module__, k.__name__) for k in sorted(results, key=lambda k: k.__name__)]
    text = page("Results", "The calls return these objects; you never make them yourself.", entries)
    (OUT / "api" / "results.rst").write_text(text, encoding="utf-8")


def run_cell(code, variables, stem):
    """Markdown for what the cell prints, and for the figures that it saves."""
    printed, images, save = io.StringIO(), [], Figure.savefig

    def save_twice(figure, target, **options):
        save(figure, target, **options)
        if isinstance(target, str) and not os.path.dirname(target):  # not one of a report's
            images.append(f"{stem}-{len(images)}.png")
            save(figure, OUT / "vignettes" / images[-1], dpi=110)

    with contextlib.redirect_stdout(printed), patch.object(Figure, "savefig", save_twice):
        exec(code, variables)
    output = [f"```text\n{printed.getvalue()}```"] if printed.getvalue() else []
    return output + [f"![The figure that this code saves]({name})" for name in images]


def write_vignette(path):
    source, parts = path.read_text(encoding="utf-8"), []
    can_run = "load_leukemia" not in source or os.environ.get("HCSNIP_DATA")
    variables = {"__file__": str(path), "__name__": "__main__"}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for number, cell in enumerate(re.split(r"^# %%", source, flags=re.M)[1:]):
            marker, body = cell.split("\n", 1)
            if "[markdown]" in marker:
                parts.append(re.sub(r"^# ?", "", body, flags=re.M))
            else:
                parts.append(f"```python\n{body.strip()}\n```")
                parts += run_cell(body, variables, f"{path.stem}-{number}") if can_run else []
    if not can_run:
        parts.insert(1, "*Set `HCSNIP_DATA` when building this site to see the results here.*")
    text = re.sub(r"]\(\.\./", "](../../../", "\n\n".join(parts))
    (OUT / "vignettes" / f"{path.stem}.md").write_text(text, encoding="utf-8")


def write_pages(app):
    matplotlib.use("Agg")
    logging.getLogger().setLevel(logging.WARNING)  # the theme's styles make every library talk
    shutil.rmtree(OUT, ignore_errors=True)
    for folder in ("api", "vignettes"):
        (OUT / folder).mkdir(parents=True)
    write_reference()
    for path in sorted((ROOT / "vignettes").glob("*.py")):
        write_vignette(path)


def link_vignettes(app, name, source):
    """In the repository a link leads to a vignette's script, and on the site to its page."""
    link = r"]\((?:\.\./)*vignettes/(\w+)\.py\)"
    source[0] = re.sub(link, r"](/docs/generated/vignettes/\1.md)", source[0])


def write_entrance(app, error):
    refresh = '<!doctype html><meta http-equiv="refresh" content="0; url=docs/index.html">\n'
    Path(app.outdir, "index.html").write_text(refresh)


def setup(app):
    app.connect("builder-inited", write_pages)
    app.connect("source-read", link_vignettes)
    app.connect("build-finished", write_entrance)
