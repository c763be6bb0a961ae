"""The package's layers, its start-up, and its manual."""

import ast
import os
import re
import runpy
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest
from shared_files import ROOT, shared

import hcsnip

LAYERS = [
    {"support"},
    {"kernels"},
    {"method"},
    {"readers", "datasets", "plots", "tables"},
    {"model"},
    {"learning"},
    {"rstyle", "estimators", "companions", "power"},
    {"cli", "report"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}


def python(code, **environment):
    command = [sys.executable, "-c", code]
    run = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert run.returncode == 0, run.stderr
    return run


def test_imports_point_down():
    for path in (ROOT / "hcsnip").glob("*/**/*.py"):
        own = LEVEL[path.relative_to(ROOT / "hcsnip").parts[0]]
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("hcsnip"):
                targets = node.module.split(".")[1:2] or [alias.name for alias in node.names]
                assert all(LEVEL.get(name, LEVEL["rstyle"]) <= own for name in targets), (
                    path,
                    targets,
                )


def test_no_import_circles():
    """Imports inside functions count too, as they only hide a circle; type hints do not."""
    paths = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (ROOT / "hcsnip").rglob("*.py")
    }
    imports = {name: set() for name in paths}
    for name, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
                for hint in node.body:
                    hint.names = []
            elif isinstance(node, ast.Import):
                imports[name] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{name} has a relative import"
                members = (f"{node.module}.{alias.name}" for alias in node.names)
                imports[name] |= {each if each in paths else node.module for each in members}
    assert "hcsnip.model.model" in imports["hcsnip.learning.fitting"]
    TopologicalSorter(imports).prepare()


def test_import_loads_no_heavy_library():
    loaded = python("import sys, hcsnip, hcsnip.cli; print(*sys.modules)").stdout.split()
    assert not {"numpy", "pandas", "numba", "matplotlib"} & set(loaded)


def test_every_public_name_loads_and_is_documented():
    manual = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    for name in hcsnip.__all__:
        assert getattr(hcsnip, name).__doc__ and name in manual, name


def test_compiling_is_announced_once_and_cached(tmp_path):
    code = "import numpy, hcsnip.kernels.tree as t; t.node_spans(numpy.array([[0, 1, 1, 2.0]]))"
    notices = [python(code, NUMBA_CACHE_DIR=str(tmp_path)).stderr for _ in range(2)]
    assert [notice.count("compiling") for notice in notices] == [1, 0]


def test_links_in_the_manual_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), (page.name, target)


@pytest.mark.parametrize("path", sorted((ROOT / "vignettes").glob("*.py")), ids=lambda p: p.stem)
def test_vignette_runs(path, tmp_path, monkeypatch, capsys):
    if "load_leukemia" in path.read_text(encoding="utf-8"):
        monkeypatch.setenv("HCSNIP_DATA", str(shared("data")))
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(path), run_name="__main__")
    assert capsys.readouterr().out
