"""A shorter first run: a second process compiles the later steps of a fit.

Numba compiles one function at a time in each process. This one fills the cache on disk while the
command is still busy with the earlier steps. Nothing waits for it: whatever it has not finished
in time, the command compiles as usual.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from hcsnip.kernels.candidates import candidate_labels, candidates_from_labels
from hcsnip.kernels.harrell import concordance
from hcsnip.kernels.settling import nearest_centres, settle
from hcsnip.kernels.sized_snips import best_of_size
from hcsnip.support.jit import awaits_caching
from hcsnip.support.parallel import worker_count


@contextmanager
def compiling_ahead() -> Iterator[None]:
    if not awaits_caching(settle) or worker_count(-1) < 2:
        yield
        return
    # The same package must be found, and no file of the user's in its place.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command, unseen = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
    with subprocess.Popen(
        command, env=environment, stdin=unseen, stdout=unseen, stderr=unseen
    ) as helper:
        try:
            yield
        finally:
            helper.kill()


def compile_later_steps() -> None:
    """The slowest first. The rest go from the last back, to meet the command on its way."""
    from hcsnip.method.selection import SurvivalOutcome

    labels, time, event = np.arange(4) // 2, np.arange(4.0), np.ones(4, bool)
    candidates, axes, centres = candidates_from_labels(labels[None]), np.eye(4), np.eye(2, 4)
    fit = SurvivalOutcome(time, event).scores(candidates, 1)
    concordance(time, event, time)
    candidate_labels(candidates, np.zeros(1, int))
    nearest_centres(axes, centres, labels)
    settle(axes, centres, 1, True)
    best_of_size(candidates, 2, fit, fit, labels)


if __name__ == "__main__":
    compile_later_steps()
