"""What the report on a fit opens with: the finding in plain words, and its key numbers."""

from collections.abc import Sequence

import numpy as np

from hcsnip.report.held_out import HeldOut
from hcsnip.report.patients import Patients
from hcsnip.report.run import LEVEL
from hcsnip.report.section import KeyNumber
from hcsnip.report.sections.concordance import gain_in_words
from hcsnip.report.wording import listed, number, sentences


def finding(
    n_clusters: int, unstable: Sequence[int], pvalue: float, patients: Patients, held_out: HeldOut
) -> tuple[str, str]:
    """The headline and its evidence. The headline counts only the subtypes that come back."""
    covariates, p = patients.covariate_names, f"corrected p = {number(pvalue)}"
    beyond = f" beyond {covariates}" if covariates else ""
    if n_clusters == 1:
        evidence = f"No snip of the tree leaves two clusters that are large enough ({p})."
        return "No subtypes were found", evidence
    gain = held_out.added_value and gain_in_words(held_out.added_value, covariates)
    if pvalue > LEVEL:
        evidence = (
            f"The result is not significant ({p}). The {n_clusters} groups that were found "
            "should not be used for prognosis."
        )
        title = f"No significant evidence that the subtypes predict survival{beyond}"
        return title, sentences(evidence, gain)
    steady = [cluster for cluster in range(1, n_clusters + 1) if cluster not in unstable]
    if not unstable:
        title, rest = f"{n_clusters} subtypes were found, and they predict survival{beyond}", ""
    elif steady:
        count = "1 subtype is" if len(steady) == 1 else f"{len(steady)} subtypes are"
        title = f"The profiles predict survival{beyond}, and {count} reproducible"
        rest = (
            f"Of the {n_clusters} groups that were found, only subtype{'s' * (len(steady) > 1)} "
            f"{listed(steady)} came back when patients were resampled."
        )
    else:
        title = f"The profiles predict survival{beyond}, but form no reproducible subtypes"
        rest = (
            f"Not one of the {n_clusters} groups that were found came back when patients were "
            "resampled, so do not name them as subtypes."
        )
    evidence = (
        "In patients held out of the fit, the predicted risk followed the outcome more closely "
        f"than chance explains ({p})."
    )
    return title, sentences(evidence, gain, rest)


def key_concordance(patients: Patients, held_out: HeldOut) -> KeyNumber:
    if gain := held_out.added_value:
        value = f"C = {gain['c_clinical']:.3f} → {gain['c_combined']:.3f}"
        meaning = "cross-validated C-index of the covariates, without and with the subtypes"
        return KeyNumber("c-index", value, f"{meaning}; 0.5 is chance, 1 is perfect")
    meaning = sentences("cross-validated C-index", interval_in_words(held_out))
    meaning += f", {patients.adjustment}" if patients.adjustment else ""
    return KeyNumber(
        "c-index", f"C = {held_out.c_index:.3f}", f"{meaning}; 0.5 is chance, 1 is perfect"
    )


def interval_in_words(held_out: HeldOut) -> str:
    low, high = held_out.interval
    return "" if np.isnan(low) else f"(95% interval {low:.3f} to {high:.3f})"
