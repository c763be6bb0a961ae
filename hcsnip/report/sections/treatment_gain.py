"""What choosing by subtype would gain, and whether treatment matters at all."""

from hcsnip.estimators.significance import PermutationTest
from hcsnip.report.run import FOLDS
from hcsnip.report.section import Section, Text
from hcsnip.report.sections.chance import null_picture
from hcsnip.report.treatment_arms import Arms
from hcsnip.report.wording import number, p_is, sentences


def gain_by_subtype(arms: Arms, test: PermutationTest, gain: dict[str, float]) -> Section:
    horizon = number(gain["horizon"])
    mean, low, high = (number(gain[name]) for name in ("gain", "ci_low", "ci_high"))
    result = Text(
        "A rule was learned from some patients and applied to the others. It departed from the arm "
        f"that was better overall for {gain['share_switched']:.0%} of the held-out patients. The "
        f"gain is the mean survival that this adds, over all patients, up to time {horizon} "
        f"({arms.time_unit}): {mean}, with a 95% interval of {low} to {high}."
    )
    other = Text(
        f"Shuffling the arms ({p_is(test.pvalue)}) answers another question: whether treatment "
        "matters to anyone. That p-value is also small if one arm is simply better for everyone."
    )
    picture = null_picture(test, "The difference between the arms, against chance", "the arms")
    how = sentences(
        "The test statistic was the log-rank χ² between the arms in each group, averaged over "
        f"patients. It was recomputed, with new trees and snips, for "
        f"{len(test.null_distribution):,} random permutations of the arms"
        f"{' within the strata' * bool(arms.strata)}; the observed data count as one more draw.",
        arms.covariates
        and "For this test, times were replaced by Cox-Snell residuals from a model of the "
        "covariates.",
        f"The gain is the difference in restricted mean survival, up to time {horizon}, between "
        "following the rule and giving everyone the arm that was better overall, which the rule "
        f"also gives where it has no preference. Both were learned anew in each of {FOLDS} folds. "
        "The gain was estimated from held-out patients’ pseudo-values by augmented "
        "inverse-probability weighting. Its interval spans that estimate’s normal 95% interval and "
        "that of the final rule in its own patients, since the folds’ rules learn from fewer.",
    )
    numbers = {"cross_validated": gain}
    return Section("Would choosing by subtype help?", [result, other, picture], numbers, how)
