"""The arguments and options that several commands share."""

import click

capture_argument = click.argument("word", metavar="CAPTURE", type=click.Path(readable=False))
as_json_option = click.option(
    "--json", "is_json", is_flag=True, help="Print one JSON object a line."
)
