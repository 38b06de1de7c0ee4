"""Plain-text `--help`, which wraps on a narrow terminal instead of truncating option names."""

import inspect
from typing import Any

import click

#: The commands, grouped under the headings of `ngstore --help`.
TASKS = {
    "Change the documents": ["preview", "train", "relabel", "remove", "category", "inbox", "undo", "history"],
    "Get answers": ["classify", "explain", "rule", "audit", "download", "serve"],
    "Measure": ["evaluate", "sweep", "tune", "runs", "report", "compare"],
    "Choose models": ["model", "plugins"],
    "Look inside": ["search", "metadata", "info", "profile", "duplicates", "sql"],
    "Study a corpus": ["similar", "concordance", "distances", "matrix", "tokens"],
    "Look after a store": ["export", "check", "db"],
}


class Command(click.Command):
    """A command whose help shows a summary, its parameters and the example from its docstring."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = [_label(p) for p in self.params if p.param_type_name == "argument"]
        return ["[OPTIONS]", *arguments, *(["COMMAND ..."] if isinstance(self, click.Group) else [])]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        summary, _, example = inspect.cleandoc(self.help or "").partition("\n\n")
        self.format_usage(ctx, formatter)
        formatter.write_paragraph()
        formatter.write_text(summary)
        sections: dict[str, list[tuple[str, str]]] = {}
        commands = getattr(self, "commands", {})
        for task, names in ({"Commands": commands} if ctx.parent else TASKS).items():
            for name in names:
                sections.setdefault(task, []).append(
                    (name, inspect.cleandoc(commands[name].help).partition("\n")[0])
                )
        parameters: Any = self.get_params(ctx)
        for parameter in parameters:
            title = getattr(parameter, "section", "Options")
            description = parameter.help or ""
            if type(parameter.default) in (str, int, float):
                description += f" Default: {parameter.default}."
            sections.setdefault(title, []).append((_label(parameter), description))
        for title, rows in sections.items():
            with formatter.section(title):
                formatter.write_dl(rows)
        if example:
            formatter.write(f"\nExample:\n  {example}\n")


class Group(click.Group):
    """A group of commands, whose help has the same layout."""

    collect_usage_pieces = Command.collect_usage_pieces
    format_help = Command.format_help


def _label(parameter: Any) -> str:
    """Return a parameter as the help shows it, such as `PATH...` or `--model, -m MODEL`."""
    if parameter.param_type_name == "argument":
        return str(parameter.metavar)
    value = "" if parameter.is_flag else parameter.metavar
    return f"{', '.join(parameter.opts)} {value}".strip()
