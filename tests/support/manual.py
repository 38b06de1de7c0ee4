"""Helpers that find the commands of the manual and of `--help`, and run them."""

import re
import shlex

from support.helpers import run

from ngstore.cli.main import application


def commands():
    """Map the name of each command that can be run, such as "model add", to its long options."""

    def walk(command, path):
        if path and (not hasattr(command, "commands") or command.invoke_without_command):
            yield " ".join(path), {p.opts[0] for p in command.params if p.opts[0].startswith("--")}
        for name, member in getattr(command, "commands", {}).items():
            yield from walk(member, (*path, name))

    return dict(walk(application(), ()))


def code_blocks(markdown):
    """Return the language and the code of each shell or Python block."""
    return re.findall(r"^```(sh|python)\n(.*?)^```", markdown, re.MULTILINE | re.DOTALL)


def run_successfully(line):
    """Run a line that starts with `ngstore`, assert that it exits with 0, and return its result."""
    program, *arguments = shlex.split(line, comments=True)
    assert program == "ngstore", line
    result = run(*arguments)
    assert result.code == 0, f"`{line}` exits with {result.code}: {result.err}"
    return result
