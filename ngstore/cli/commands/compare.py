"""`ngstore compare`"""

from collections.abc import Iterator

from ngstore.cli.options import Connection, RunName, Top
from ngstore.cli.output import Output, table
from ngstore.cli.summaries import counted, heading, run_row
from ngstore.report.text import METRICS
from ngstore.results import RunComparison


def compare(connection: Connection, out: Output, a: RunName, b: RunName, top: Top = 10) -> None:
    """Show how run B differs from run A on the same test documents.

    ngstore compare base blended
    """
    found = connection.store().compare(a, b)
    parts = vars(found) | {"a": run_row(found.a), "b": run_row(found.b)}
    out.one(parts, lambda: _describe(found, top), found.figures)


def _describe(found: RunComparison, top: int) -> Iterator[str]:
    yield f"A  {heading(found.a)}\nB  {heading(found.b)}\n"
    yield from table(
        {"metric": METRICS[change.metric], "A": change.a, "B": change.b, "B - A": f"{change.difference:+.4f}"}
        | {"95% interval": f"{change.low:+.4f} to {change.high:+.4f}"}
        | {
            "verdict": "within noise"
            if not change.significant
            else f"{'AB'[change.difference > 0]} is better"
        }
        for change in found.figures
    )
    if changed := [change for change in found.categories if change.difference][:top]:
        yield "\nLargest changes by category"
        yield from table(changed)
    fixed = sum(flip.change == "fixed" for flip in found.flips)
    yield f"\nB fixed {counted(fixed, 'document')} and broke {len(found.flips) - fixed:,}."
    yield from table(found.flips[:top])
