"""The options that ask for a decision rule, for every command that makes a quantized model."""

import click

from bnc_hw.cli.common import option_group

operating_point_options = option_group(
    click.option(
        "--reject-for-accuracy",
        type=float,
        metavar="SHARE",
        help="Answer only where the winner leads by enough to be right this often, such as 0.98.",
    ),
    click.option("--normal", metavar="LABEL", help="The class that --max-false-alarms protects."),
    click.option(
        "--max-false-alarms",
        type=float,
        metavar="SHARE",
        help="The most of the normal rows that may get another class, such as 0.003.",
    ),
)
confidence_option = click.option(
    "--confidence", type=float, help="Of --reject-for-accuracy and --max-false-alarms.  [default: 0.95]"
)
