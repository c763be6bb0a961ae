"""Outside data that may not be redistributed. Tests that need it skip where it is absent."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SHARED = Path(os.environ.get("HCSNIP_SHARED", ROOT.parent / "shared"))


def shared(relative):
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"{relative} is outside data, not found in {SHARED} (set HCSNIP_SHARED)")
    return path
