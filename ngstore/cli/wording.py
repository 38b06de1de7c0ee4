"""The library's messages, which name arguments and methods, with flags and commands in their place."""

import re
import shlex

_PARAMETERS = """db wait jobs scheduler model source sync override yes top min_confidence least_confident
    folds name predictions kind label_column id_column encoding input_format sheet missing_ok inputs_mean
    keep_redacted label_separator columns literal_labels backslash_escapes table query
    where test_where group_by repeats by save weeks similarity path_separator replacing min_documents
    forget_mapping rows label_names label_from_name unlabelled_as skip_bad
    unit n values metric axis series encoder"""
_FLAGS = {name: f"--{name.replace('_', '-')}" for name in _PARAMETERS.split()}
_FLAGS |= {
    "categories": "--category",
    "text_columns": "--text-column",
    "html_columns": "--html-column",
    "keep_columns": "--keep-column",
    "level_columns": "--level-column",
}
#: Where the command's name is not the method's.
_COMMANDS = {
    "add_model": "model add",
    "export_model": "model export",
    "remove_model": "model remove",
    "categories": "category list",
    "merge_categories": "category merge",
    "upgrade": "db upgrade",
    "compact": "db compact",
}


def for_command_line(message: str) -> str:
    def command(call: re.Match[str]) -> str:
        argument = re.sub(r"^(\w+)=True$", r"--\1", call[2]).strip("'")
        argument = argument and shlex.quote(argument)
        return f"`{f'ngstore {_COMMANDS.get(call[1], call[1])} {argument}'.strip()}`"

    with_flags = re.sub(r"`(\w+)`", lambda name: _FLAGS.get(name[1], name[0]), message)
    return re.sub(r"`Store\.(\w+)\(([^`]*)\)`", command, with_flags)
