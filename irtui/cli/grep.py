import click

from irtui.cli.output import write_json, write_lines

_LINES_SHOWN = 6


@click.command("grep")
@click.argument("word", metavar="CAPTURE", type=click.Path(readable=False))
@click.argument("regex")
@click.option(
    "--all", "everything", is_flag=True, help="Search library units too, and print every line."
)
@click.option("--json", "is_json", is_flag=True, help="Print one JSON object a line.")
def command(word: str, regex: str, everything: bool, is_json: bool) -> int:
    """List the rows that add or remove a matching line.

    A line that was only renumbered or moved is no match. It exits with 1 if no row matches.
    """
    from irtui.cli.captures import opened
    from irtui.queries.grep import compile_pattern, grep
    from irtui.queries.listing import as_json, listed_rows
    from irtui.render.labels import row_line, unit_line

    pattern, unit = compile_pattern(regex), None
    with opened(word) as capture:
        for row, removed, added, before, after in grep(
            capture, pattern, listed_rows(capture, everything)
        ):
            if is_json:
                found = {
                    "lines_removed": removed,
                    "lines_added": added,
                    "count_before": before,
                    "count_after": after,
                }
                write_json([as_json(row) | found])
            else:
                write_lines([unit_line(row.unit)] * (row.unit is not unit))
                write_lines([[*row_line(row), (f"  {before} → {after} matching", "accent")]])
                for sign, lines in (("-", removed), ("+", added)):
                    shown = lines if everything else lines[:_LINES_SHOWN]
                    write_lines([(f"{'':8}{sign} {line.strip()}", sign)] for line in shown)
                    write_lines(
                        [[(f"{'':8}{sign} and {len(lines) - len(shown):,} more", "dim")]]
                        * (shown != lines)
                    )
            unit = row.unit
    return 0 if unit else 1
