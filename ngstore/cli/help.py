"""`--help` as plain text, which wraps on a narrow terminal and so cuts no option's name."""

import inspect
from typing import Any

from typer.core import TyperCommand, TyperGroup

#: The commands, by what they are for.
TASKS = {
    "Change the documents": ["train", "relabel", "remove", "category", "inbox", "undo", "history"],
    "Get answers": ["classify", "explain", "audit", "serve"],
    "Measure": ["evaluate", "sweep", "tune", "runs", "report", "compare"],
    "Choose models": ["model", "plugins"],
    "Look inside": ["info", "profile", "duplicates", "sql"],
    "Study a corpus": ["similar", "concordance", "distances", "matrix", "tokens"],
    "Look after a store": ["export", "check", "db"],
}


class Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = [_label(p) for p in self.params if p.param_type_name == "argument"]
        return ["[OPTIONS]", *arguments, *(["COMMAND ..."] if isinstance(self, TyperGroup) else [])]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        summary, _, example = inspect.cleandoc(self.help or "").partition("\n\n")
        self.format_usage(ctx, formatter)
        formatter.write_paragraph()
        formatter.write_text(summary)
        sections: dict[str, list[tuple[str, str]]] = {}
        commands = getattr(self, "commands", {})
        for task, names in ({"Commands": commands} if ctx.parent else TASKS).items():
            for name in names:
                sections.setdefault(task, []).append((name, commands[name].help.partition("\n")[0]))
        parameters: Any = self.get_params(ctx)
        for p in parameters:
            title = p.rich_help_panel if isinstance(getattr(p, "rich_help_panel", None), str) else None
            default = f" Default: {p.default}." if p.default is not None and p.default is not False else ""
            row = _label(p), f"{p.help or ''}{default}"
            sections.setdefault(title or f"{p.param_type_name.title()}s", []).append(row)
        for title, rows in sections.items():
            with formatter.section(title):
                formatter.write_dl(rows)
        if example:
            formatter.write(f"\nExample:\n  {example}\n")


class Group(TyperGroup):
    collect_usage_pieces = Command.collect_usage_pieces
    format_help = Command.format_help


def _label(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return str(parameter.metavar or parameter.name.upper())
    value = "" if parameter.is_flag else parameter.metavar
    return f"{', '.join(parameter.opts)} {value}".strip()
