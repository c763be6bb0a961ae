"""After an upgrade, no machine code of the old sources runs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hcsnip

SOURCES = {
    "__init__.py": "",
    "settings.py": "OFFSET = 100\nUNUSED = 0\n",
    "records.py": "from collections import namedtuple\nPair = namedtuple('Pair', 'a b')\n",
    "inner.py": "from hcsnip.support.jit import step\n@step\ndef scale(x): return 2 * x\n",
    "outer.py": """
from hcsnip.inner import scale
from hcsnip.support.jit import kernel
@kernel
def by_call(x): return scale(x)
""",
    "constant.py": """
from hcsnip.settings import OFFSET
from hcsnip.support.jit import kernel
@kernel
def by_constant(x): return x + OFFSET
""",
    "record.py": """
from hcsnip.records import Pair
from hcsnip.support.jit import kernel
@kernel
def by_record(pair: Pair): return pair.a
""",
}
PROGRAM = """
from hcsnip.outer import by_call
from hcsnip.constant import by_constant
from hcsnip.record import Pair, by_record
print(by_call(5), by_constant(5), by_record(Pair(a=1, b=2)))
"""


@pytest.fixture
def package(tmp_path):
    """The real support code, under three small kernels."""
    folder = tmp_path / "hcsnip"
    skipped = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(hcsnip.__file__).parent / "support", folder / "support", ignore=skipped)
    for name, source in SOURCES.items():
        (folder / name).write_text(source)
    return folder


def run(package):
    """The three kernels' results, and whether any was compiled."""
    environment = os.environ | {"PYTHONPATH": str(package.parent), "NUMBA_CACHE_DIR": ""}
    command = [sys.executable, "-B", "-c", PROGRAM]
    done = subprocess.run(
        command, cwd=package.parent, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split(), "compiling" in done.stderr


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_an_upgrade_recompiles_what_it_changes_and_nothing_else(package):
    assert run(package) == (["10", "105", "1"], True)
    n_files = len(list(package.rglob("*.nb?")))

    edit(package / "settings.py", "UNUSED = 0", "UNUSED = 1")
    assert run(package) == (["10", "105", "1"], False)

    edit(package / "inner.py", "2 * x", "3 * x")
    edit(package / "settings.py", "100", "200")
    edit(package / "records.py", "a b", "b a")
    assert run(package) == (["15", "205", "1"], True)
    assert len(list(package.rglob("*.nb?"))) == n_files == 6
