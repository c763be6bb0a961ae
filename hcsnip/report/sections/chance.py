"""The permutation test."""

from hcsnip import plots
from hcsnip.estimators.significance import PermutationTest
from hcsnip.report.section import Picture, Section


def null_picture(test: PermutationTest, title: str, shuffled: str) -> Picture:
    figure = plots.permutation_null(
        test.null_distribution, test.statistic, pvalue=test.pvalue, label=test.label
    )
    caption = (
        f"Grey shows what the same analysis gave when {shuffled} were shuffled among the patients. "
        "The p-value is the share of results that reach the line."
    )
    return Picture("permutations", figure, title, caption)


def chance(test: PermutationTest, methods: str) -> Section:
    picture = null_picture(test, "The result against chance", "the outcomes")
    return Section("Could it be chance?", [picture], methods=methods)
