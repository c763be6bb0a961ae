"""`hcsnip validate` for a model from `hcsnip treat`: judge its rule in another trial."""

import argparse
from typing import TYPE_CHECKING

from hcsnip.cli.analysis_options import check_roles
from hcsnip.cli.console import say
from hcsnip.cli.input_files import file_names
from hcsnip.cli.input_options import describe_outcome, load_cohort, time_label
from hcsnip.cli.treat import two_arms
from hcsnip.support.errors import InputError, some

if TYPE_CHECKING:
    import pandas as pd

    from hcsnip.estimators.treatment import TreatmentSelector


def add_rule_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("for a model from `hcsnip treat`").add_argument
    add("--arm", metavar="COLUMN", help="the treatment, assumed randomised")
    add(
        "--horizon",
        type=float,
        metavar="TIME",
        help="count survival up to here (default: until an arm has a tenth of its patients left)",
    )


def validate_rule(
    args: argparse.Namespace, model: "TreatmentSelector", training: "pd.DataFrame | None"
) -> None:
    from hcsnip.readers.cells import as_text
    from hcsnip.report.folder import check_writable
    from hcsnip.report.patients import unit_in
    from hcsnip.report.run import column_names, own_labels
    from hcsnip.report.treatment_arms import Arms
    from hcsnip.report.treatment_validation import rule_validation
    from hcsnip.tables import readable_names

    if args.arm is None:
        raise InputError(f"The model chooses between {some(model.arms_)}: give --arm COLUMN.")
    for name in ("batch", "gene_sets", "times", "reference"):
        if getattr(args, name, None):
            raise InputError(f"--{name.replace('_', '-')} is for a model from `hcsnip fit`.")
    check_writable(args.out)
    columns = {"arm": [args.arm], "covariates": args.covariates, "strata": args.strata}
    check_roles(args, **columns)
    cohort = load_cohort(args, [name for names in columns.values() for name in names])
    values = [as_text(value) for value in model.arms_]
    cohort, arm = two_arms(cohort, args.arm, values, "The rule")
    describe, time = column_names(cohort.clinical, args.describe), time_label(args, cohort)
    labels = own_labels(cohort.clinical, dict(args.label))
    names = readable_names([*args.covariates, *args.strata, *describe], labels)
    within = [*args.strata, *["study"] * (cohort.batch is not None)]
    unit = args.time_unit or unit_in(time) or time
    source = f"Data: {', '.join(file_names(args))}. Outcome: {describe_outcome(args, str)}."
    report = rule_validation(
        model,
        cohort,
        Arms(arm, cohort.y, values, unit, names, args.covariates, within),
        source,
        describe=describe,
        horizon=args.horizon,
        recenter=args.recenter,
        training=training,
    )
    page = report.save(args.out)
    say(f"\n{report!r}\nReport: {page}")
