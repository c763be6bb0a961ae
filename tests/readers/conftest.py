from pathlib import Path

import pytest


@pytest.fixture
def files():
    return Path(__file__).parent / "files"


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
