"""Real cohorts. They belong to their authors, so none is stored in this package."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hcsnip.datasets.dataset import Dataset
from hcsnip.support.errors import InputError

Folder = str | os.PathLike[str] | None

_SOURCE = (
    "https://raw.githubusercontent.com/bioc/HCsnip/c5d2920574d11c6f7d712a86c28a34064d63fbcf/data/"
)
_SHA256 = {
    "BullingerLeukemia.rda": "5d3faa12b7e6c1b48797279739f375666f0163ea09b162ba498b4fad95938df6",
    "TcgaGBM.rda": "124c73ee3c0c2afaeb061be23026869d5b59139687797675f6c04dbae7043269",
}


def load_breast_cancer() -> Dataset:
    """Load 198 breast tumours, with 76 centred genes and days to distant metastasis.

    The data are those of Desmedt et al. (2007), GEO GSE7390, as shipped with scikit-survival. They
    need no download.

    Returns
    -------
    Dataset
        The profiles and the follow-up.

    Examples
    --------
    >>> import hcsnip
    >>> hcsnip.datasets.load_breast_cancer()
    Breast cancer (GSE7390): 198 patients, 76 features, 51 events
    """
    from sksurv import datasets

    table, y = datasets.load_breast_cancer()
    table.index = pd.Index([f"P{i + 1:03}" for i in range(len(table))], name="sample")
    genes = table.filter(regex="^X")
    clinical = table.drop(columns=genes.columns).assign(time=y["t.tdm"], event=y["e.tdm"])
    return Dataset("Breast cancer (GSE7390)", genes - genes.mean(), clinical)


def load_leukemia(folder: Folder = None) -> Dataset:
    """Load 116 adults with acute myeloid leukemia, with 1,571 genes and days to death.

    The data are those of Bullinger et al. (2004), GEO GSE425, in the R package's file
    BullingerLeukemia.rda.

    Parameters
    ----------
    folder : str or path, optional
        A folder that holds the file. By default that is the environment variable HCSNIP_DATA; if it
        is not set, the file is downloaded once.

    Returns
    -------
    Dataset
        The profiles and the follow-up.

    Examples
    --------
    >>> import hcsnip
    >>> data = hcsnip.datasets.load_leukemia()  # doctest: +SKIP
    """
    return _from_hcsnip("Acute myeloid leukemia", "BullingerLeukemia.rda", folder)


def load_glioblastoma(folder: Folder = None) -> Dataset:
    """Load 120 patients with glioblastoma, with 3,000 genes, days to death and their drug.

    The data are TCGA's (2008), in the R package's file TcgaGBM.rda. The drugs were not given at
    random.

    Parameters
    ----------
    folder : str or path, optional
        A folder that holds the file. By default that is the environment variable HCSNIP_DATA; if it
        is not set, the file is downloaded once.

    Returns
    -------
    Dataset
        The profiles and the follow-up, with the drug in the clinical column "arm".

    Examples
    --------
    >>> import hcsnip
    >>> data = hcsnip.datasets.load_glioblastoma()  # doctest: +SKIP
    """
    return _from_hcsnip("Glioblastoma", "TcgaGBM.rda", folder)


def _locate(file_name: str, folder: Folder) -> Path:
    import pooch

    folder = folder or os.environ.get("HCSNIP_DATA")
    url, checksum = _SOURCE + file_name, _SHA256[file_name]
    if folder:
        path = Path(folder).expanduser() / file_name
        if not path.is_file() or pooch.file_hash(str(path)) != checksum:
            problem = "fails its checksum" if path.is_file() else "does not exist"
            raise InputError(f"{path} {problem}. Download it from {url}")
        return path
    try:
        return Path(pooch.retrieve(url, checksum, file_name, pooch.os_cache("hcsnip")))
    except (OSError, ValueError) as error:
        raise OSError(
            f"Could not download {url}. Save it in a folder and pass that as `folder`."
        ) from error


def _from_hcsnip(name: str, file_name: str, folder: Folder) -> Dataset:
    import rdata

    parts: Any = next(iter(rdata.read_rda(_locate(file_name, folder)).values()))
    X = parts["em"].to_pandas().T.rename_axis(index="sample", columns=None)
    columns = {
        "time": np.asarray(parts["surv.time"], float),
        "event": np.asarray(parts["status"]) == 1,
    }
    if "drugs" in parts:
        columns["arm"] = np.asarray(parts["drugs"])
    return Dataset(name, X, pd.DataFrame(columns, index=X.index))
