"""`hcsnip validate`: judge a saved model in an external cohort."""

import argparse
from pathlib import Path

from hcsnip.cli.analysis_options import COLUMNS, add_report_arguments, plan_run
from hcsnip.cli.predict import add_model_file, add_recenter
from hcsnip.cli.subtype_options import add_subtype_report_arguments, load_request
from hcsnip.cli.validate_rule import add_rule_arguments, validate_rule
from hcsnip.support.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_file(parser)
    add_report_arguments(parser, "compare only within the groups that these columns form")
    add = parser.add_argument
    add("--covariates", **COLUMNS, help="adjust for these, and show what the subtypes add to them")
    add("--batch", metavar="COLUMN", help="the study or platform: the model is adapted to each")
    add(
        "--training",
        type=Path,
        metavar="DIR",
        help="the results of the fit, which know its patients (default: the model's folder)",
    )
    add_recenter(parser)
    add_subtype_report_arguments(parser)
    add_rule_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from hcsnip.estimators.model_file import load_model
    from hcsnip.estimators.treatment import TreatmentSelector
    from hcsnip.report.training_record import read_training_record
    from hcsnip.report.validation import describe_validation

    model, home = load_model(args.model), args.training or Path(args.model).parent
    if args.out.resolve() in (home.resolve(), Path(args.model).resolve().parent):
        raise InputError("--out is the model's own folder, whose results would be lost.")
    training = read_training_record(home)
    if args.training and training is None:
        raise InputError(f"--training must be the folder of a fit's results; {home} is not.")
    if isinstance(model, TreatmentSelector):
        validate_rule(args, model, training)
        return
    if args.arm or args.horizon:
        raise InputError("--arm and --horizon are for a model from `hcsnip treat`.")
    cohort, request = load_request(args)
    plan = plan_run(args, cohort, model)
    plan.publish(describe_validation(plan, request, args.recenter, training), args.out)
