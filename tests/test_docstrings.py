"""`help()` explains every public call, and its examples run."""

import dataclasses
import doctest
import importlib
import inspect
import pkgutil
import re
import sys

import pytest
from numpydoc.docscrape import NumpyDocString

import hcsnip
from hcsnip import readers


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("hcsnip.")


def exported(module):
    for name in module.__all__:
        thing = getattr(module, name)
        if inspect.ismodule(thing):
            yield from exported(thing) if hasattr(thing, "__all__") else ()
        elif callable(thing):
            yield thing


def with_methods(thing):
    yield thing
    if inspect.isclass(thing):
        for name, method in inspect.getmembers(thing, inspect.isfunction):
            if is_ours(method) and not re.match(r"_|set_\w+_request", name):
                yield method


def result_classes(call):
    """The package's own classes that the call's return annotation names."""
    names = re.findall(r"\w+", str(getattr(call, "__annotations__", {}).get("return")))
    found = (getattr(sys.modules[call.__module__], name, None) for name in names)
    return [thing for thing in found if inspect.isclass(thing) and is_ours(thing)]


EXPORTED = [*exported(hcsnip), *exported(readers)]
CALLS = [call for thing in EXPORTED for call in with_methods(thing)]
RESULTS = list({kind: None for call in CALLS for kind in result_classes(call) if kind not in CALLS})
CALLS += [method for kind in RESULTS for method in list(with_methods(kind))[1:]]


def cases(things):
    return [pytest.param(t, id=t.__qualname__) for t in dict.fromkeys(things)]


def described(entries):
    """The names in a section, each of which must have a type and a description."""
    assert [entry.name for entry in entries if not (entry.type and entry.desc)] == []
    return {name.strip(" *\\") for entry in entries for name in entry.name.split(",")}


@pytest.mark.parametrize("call", cases(CALLS))
def test_call_names_its_parameters_and_result_and_has_an_example(call):
    doc = NumpyDocString(inspect.getdoc(call) or "")
    assert doc["Summary"]
    if inspect.isclass(call) and issubclass(call, Exception):
        return
    signature = inspect.signature(call)
    named = described(doc["Parameters"] + doc["Other Parameters"])
    if dataclasses.is_dataclass(call):
        named |= described(doc["Attributes"]) & signature.parameters.keys()
    assert named == signature.parameters.keys() - {"self"}
    if not inspect.isclass(call) and signature.return_annotation not in (None, "None"):
        assert doc["Returns"] and all(entry.type and entry.desc for entry in doc["Returns"])
    assert any(">>>" in line for line in doc["Examples"])


@pytest.mark.parametrize("kind", cases(RESULTS))
def test_result_names_its_fields(kind):
    doc = NumpyDocString(inspect.getdoc(kind))
    fields = {name for name in inspect.get_annotations(kind) if not name.startswith("_")}
    assert doc["Summary"] and fields <= described(doc["Attributes"] + doc["Parameters"])


def examples():
    for module in pkgutil.walk_packages(hcsnip.__path__, "hcsnip."):
        if module.name != "hcsnip.__main__":
            found = doctest.DocTestFinder().find(importlib.import_module(module.name))
            yield from (pytest.param(test, id=test.name) for test in found if test.examples)


@pytest.mark.parametrize("example", list(examples()))
def test_example_runs_as_written(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(False, False, doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    report = []
    runner.run(example, out=report.append)
    assert not report, "".join(report)
