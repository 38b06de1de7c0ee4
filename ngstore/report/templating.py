"""The Jinja settings that the report pages and the served page share."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from ngstore.report.table_formats import numeric_columns, shown
from ngstore.report.text import how_sampled, metrics_of, tested_on, under_policy


def environment(package: str) -> Environment:
    """Create an environment for a package's templates. It escapes values and rejects unknown names."""
    loader = PackageLoader(package)
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= {
        "shown": shown,
        "metrics": metrics_of,
        "numeric_columns": numeric_columns,
        "tested_on": tested_on,
        "how_sampled": how_sampled,
        "under_policy": under_policy,
    }
    return templates
