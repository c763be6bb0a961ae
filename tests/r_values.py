"""R's reference cases and their inputs."""

import gzip
import json
from functools import cache

import numpy as np
import pytest
from shared_files import ROOT, shared

from hcsnip import datasets


@cache
def reference(name):
    return json.loads(gzip.decompress((ROOT / f"tests/reference/{name}.json.gz").read_bytes()))


def cases(key=None, files=("simulated", "breast", "vignette", "leukemia_full")):
    chosen = [case for name in files for case in reference(name) if key is None or key in case]
    return pytest.mark.parametrize("case", chosen, ids=[case["name"] for case in chosen])


@cache
def cohort(name):
    if name == "gse7390":
        return datasets.load_breast_cancer()
    return (datasets.load_leukemia if name == "leukemia" else datasets.load_glioblastoma)(
        shared("data")
    )


def inputs(case, columns=slice(None)):
    """Features × samples, times and status."""
    if "data" in case:
        data = cohort(case["data"])
        parts = data.expr, data.surv_time, data.status
    else:
        parts = case["X"], case["time"], case["status"]
    return tuple(np.asarray(part, float)[..., columns] for part in parts)
