"""What the report on a fit opens with: the finding in plain words, and its key numbers."""

from collections.abc import Mapping, Sequence

from hcsnip.estimators.evidence import CrossValidation
from hcsnip.report.patients import Patients
from hcsnip.report.run import LEVEL
from hcsnip.report.section import KeyNumber
from hcsnip.report.sections.concordance import gain_in_words
from hcsnip.report.wording import listed, number, sentences


def finding(
    n_clusters: int,
    unstable: Sequence[int],
    pvalue: float,
    covariates: str,
    added_value: Mapping[str, float] | None,
    has_gaps: bool,
) -> tuple[str, str]:
    """The headline and its evidence. The headline counts only the subtypes that come back."""
    p = f"corrected p = {number(pvalue)}"
    beyond = f" beyond {covariates}" if covariates else ""
    if n_clusters == 1:
        evidence = f"No snip of the tree leaves two clusters that are large enough ({p})."
        return "No subtypes were found", evidence
    gain = added_value and gain_in_words(added_value, covariates)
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
        "The risk predicted without each patient’s own outcome followed it more closely "
        f"than chance explains ({p})."
    )
    continuum = (
        "The patients form a continuum, so the boundaries between subtypes are a convention."
    )
    return title, sentences(evidence, gain, rest, bool(steady) and not has_gaps and continuum)


def key_concordance(patients: Patients, cv: CrossValidation) -> KeyNumber:
    if (gain := cv.added_value) is not None:
        value = f"C = {gain['c_clinical']:.3f} → {gain['c_combined']:.3f}"
        meaning = "of the covariates, without and with the subtypes"
    else:
        value = f"C = {cv.c_index:.3f}"
        meaning = f"(95% interval {cv.ci_low:.3f} to {cv.ci_high:.3f})"
    within = f", within each {patients.strata_names}" if patients.strata_names else ""
    meaning = f"cross-validated C-index {meaning}{within}; 0.5 is chance, 1 is perfect"
    return KeyNumber("c-index", value, meaning)
