"""Who was left out, and how the data were read."""

from collections.abc import Sequence

from hcsnip.readers import Cohort
from hcsnip.report.section import Block, Bullets, Section, Table, Text
from hcsnip.report.wording import whole


def exclusions(cohort: Cohort, model_notes: Sequence[str]) -> Section:
    counts, notes = cohort.exclusion_counts, [*cohort.notes, *model_notes]
    shown = {"Reason": list(counts), "Samples": list(map(whole, counts.values()))} if counts else {}
    blocks: list[Block] = [Table("excluded", cohort.excluded, shown, caption="They are named in")]
    if not counts:
        blocks.append(Text("Every sample with a profile was analysed."))
    if notes:
        blocks += [Text("How the data were read and prepared", "heading"), Bullets(notes)]
    return Section("Who was left out", blocks, {"excluded": counts, "notes": notes})
