"""The command line's names for the options and commands that the library's messages mention."""

import shlex

from ngstore.messages import Command, Vocabulary

#: These options take several values, so their flags are singular and may be repeated.
_REPEATED_FLAGS = {
    "categories": "--category",
    "feature_columns": "--feature-column",
    "html_columns": "--html-column",
    "ignore_columns": "--ignore-column",
    "keep_columns": "--keep-column",
    "level_columns": "--level-column",
    "text_columns": "--text-column",
}
#: The commands whose names differ from those of their `Store` methods.
_COMMANDS = {
    "add_model": "model add",
    "categories": "category list",
    "compact": "db compact",
    "export_model": "model export",
    "merge_categories": "category merge",
    "policy": "rule list",
    "remove_rule": "rule remove",
    "remove_model": "model remove",
    "upgrade": "db upgrade",
}


class CommandLineVocabulary(Vocabulary):
    """Names an option by its flag, and a command as it is typed in a shell."""

    def option(self, name: str) -> str:
        return _REPEATED_FLAGS.get(name, f"--{name.replace('_', '-')}")

    def command(self, command: Command) -> str:
        words = ["ngstore", _COMMANDS.get(command.method, command.method)]
        if command.flag:
            words.append(self.option(command.flag))
        if command.argument:
            words.append(shlex.quote(command.argument))
        return f"`{' '.join(words)}`"


COMMAND_LINE = CommandLineVocabulary()
