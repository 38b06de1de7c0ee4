"""Each interface words the library's messages in its own terms, and leaves users' text as it is."""

import ast
import pickle
import re
import shlex
from functools import cache
from inspect import signature
from pathlib import Path
from string import Formatter

import pytest
from fastapi.testclient import TestClient
from support.helpers import ROOT, run, synthetic, write_jsonl

from ngstore import ReadOptions, Store
from ngstore.cli import terminal
from ngstore.cli.main import application
from ngstore.cli.wording import COMMAND_LINE
from ngstore.errors import ConfirmationError, InputError
from ngstore.messages import Command, Message, Option, Vocabulary, joined
from ngstore.runtime.progress import note
from ngstore.web.app import create_app
from ngstore.web.settings import Settings
from ngstore.web.wording import ApiVocabulary, PageVocabulary

API, PAGE = ApiVocabulary(), PageVocabulary()
#: A user's text that looks like every kind of thing that a template can hold.
TRICKY = "`yes` {option.yes} {0} {missing} `Store.upgrade()`. A: b; c, or 100%s (d)."

METHODS = {name for name, member in vars(Store).items() if callable(member) and not name.startswith("_")}
OPTIONS = {
    *(option for name in METHODS for option in signature(getattr(Store, name)).parameters),
    *signature(Store).parameters,
    *signature(ReadOptions).parameters,
    # These are arguments of `write_figures` and of the plugin catalogue.
    "axis",
    "kind",
    "series",
}
#: These phrases are about something else that has an option's or a method's name.
NAMESAKES = ("view `documents`",)
#: A revision records the command that made it under these names.
RECORDED_COMMANDS = ("check --repair", "train --sync", "classify --inbox")


@cache
def modules(*excluded):
    """Parse the package's modules, except for those in the given subpackages or files."""
    paths = (path.relative_to(ROOT) for path in sorted((ROOT / "ngstore").rglob("*.py")))
    return {
        path: ast.parse((ROOT / path).read_text(encoding="utf-8"))
        for path in paths
        if path.parts[1] not in excluded
    }


def strings(*excluded):
    """Yield the place and the text of each string that is not a docstring."""
    for path, tree in modules(*excluded).items():
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
                yield f"{path}:{node.lineno}", node.value


def calls(name):
    """Yield the place and the node of each call to the class of this name in `ngstore.messages`."""
    for path, tree in modules("messages.py").items():
        imports = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
        imported = [alias for node in imports if node.module == "ngstore.messages" for alias in node.names]
        local_names = {alias.asname or name for alias in imported if alias.name == name}
        for node in ast.walk(tree):
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) in local_names:
                yield f"{path}:{node.lineno}", node


def template_of(call, place):
    """Return the constant that a call passes first, directly or through a variable, or else None."""
    value = call.args[0]
    if isinstance(value, ast.Attribute) and value.attr == "template":
        return ""  # The call rebuilds another message, whose own template is checked where it is written.
    if isinstance(value, ast.Name):
        tree = modules()[Path(place.rpartition(":")[0])]
        assignments = [
            node
            for node in ast.walk(tree)
            if isinstance(node, ast.Assign | ast.AugAssign) and node.lineno < call.lineno
            if ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target) == value.id
        ]
        latest = max(assignments, key=lambda node: node.lineno, default=None)
        value = latest.value if isinstance(latest, ast.Assign) else None
    return value.value if isinstance(value, ast.Constant) else None


def fields(template):
    return [field for _, field, _, _ in Formatter().parse(template) if field]


def references():
    """Yield the place of each option and command that the source names, and the `Option` or `Command`."""
    for place, call in calls("Message"):
        for field in fields(template_of(call, place) or ""):
            kind, _, name = field.partition(".")
            if kind in ("option", "command"):
                yield place, Option(name) if kind == "option" else Command(name)
    for kind in (Option, Command):
        for place, call in calls(kind.__name__):
            given = dict(zip(kind._fields, call.args, strict=False)) | {k.arg: k.value for k in call.keywords}
            constants = {name: x.value for name, x in given.items() if isinstance(x, ast.Constant)}
            if kind._fields[0] in constants:
                yield place, kind(**constants)


def flags_by_command(command=None, words=("ngstore",)):
    command = command or application()
    found = {" ".join(words): {flag for parameter in command.params for flag in parameter.opts}}
    for name, subcommand in getattr(command, "commands", {}).items():
        found |= flags_by_command(subcommand, (*words, name))
    if hasattr(command, "commands") and not command.invoke_without_command:
        del found[" ".join(words)]
    return found


@pytest.mark.slow
def test_no_plain_string_names_an_option_or_a_method():
    # The conformance checks speak to plugins' authors, in Python's terms.
    found = []
    for place, text in strings("cli", "web", "testing", "messages.py"):
        for phrase in NAMESAKES:
            text = text.replace(phrase, "")
        names = set(re.findall(r"`(\w+)(?:\(.*?\))?`", text)) & (OPTIONS | METHODS)
        if names or "`Store." in text:
            found.append(f"{place}: {text}")
    for path, tree in modules().items():
        for node in ast.walk(tree):
            if isinstance(node, ast.JoinedStr) and re.search(r"`\{(parameter|option)\}`", ast.unparse(node)):
                found.append(f"{path}:{node.lineno}: use Option(...) as a value")
    assert not found, "\n".join(found)


def test_the_library_names_no_flag():
    found = [
        place
        for place, text in strings("cli", "web", "report")
        if re.search(r"--[a-z]{2}|`ngstore \w", text) and text not in RECORDED_COMMANDS
    ]
    assert found == []


def test_every_template_is_a_constant_that_gets_its_values():
    assert list(calls("Message"))
    assert [place for place, call in calls("Message") if template_of(call, place) is None] == []
    for place, call in calls("Message"):
        needed = {re.match(r"\w*", field)[0] for field in fields(template_of(call, place))}
        given = {keyword.arg for keyword in call.keywords}
        assert None in given or given == needed - {"option", "command"}, place


def test_the_command_line_has_every_option_and_command_that_a_message_names():
    commands = flags_by_command()
    flags = set().union(*commands.values())
    assert list(references())
    for place, reference in references():
        if isinstance(reference, Option):
            assert reference.name in OPTIONS, place
            assert COMMAND_LINE.word(reference) in flags, place
        else:
            assert reference.method in METHODS, place
            typed = COMMAND_LINE.word(Command(reference.method)).strip("`")
            assert typed in commands, place
            assert not reference.flag or COMMAND_LINE.option(reference.flag) in commands[typed], place


def test_the_page_and_the_api_name_only_what_they_have(tmp_path):
    app = create_app(Settings(str(tmp_path / "store.db"), "a-long-token"))
    document = app.openapi()
    routes = {f"{verb.upper()} {path}" for path, verbs in document["paths"].items() for verb in verbs}
    names = {parameter["name"] for parameter in document["paths"]["/api/upload"]["post"]["parameters"]}
    names |= {
        name for body in document["components"]["schemas"].values() for name in body.get("properties", ())
    }
    assert set(re.findall("`(.*?)`", " ".join(API.options.values()))) <= names
    assert set(re.findall("`(.*?)`", " ".join(API.commands.values()))) <= routes

    markup = "".join(path.read_text("utf-8") for path in (ROOT / "ngstore/web/templates").iterdir())
    labels = {
        label.strip() for label in re.findall(r"(?:<(?:label|button|option|h1)\b[^>]*>)([^<]+)", markup)
    }
    assert set(re.findall("“(.*?)”", " ".join([*PAGE.options.values(), *PAGE.commands.values()]))) <= labels
    for vocabulary in (API, PAGE):
        assert set(vocabulary.options) <= OPTIONS
        assert set(vocabulary.commands) <= METHODS


@pytest.mark.parametrize(
    ("message", "command_line", "api", "page"),
    [
        (
            Message("there is no text column. Name it with {option.text_columns}"),
            "there is no text column. Name it with --text-column",
            "there is no text column. Name it with `text_column`",
            "there is no text column. Name it with “Text column”",
        ),
        (
            Message("it is damaged: run {repair}", repair=Command("check", flag="repair")),
            "it is damaged: run `ngstore check --repair`",
            "it is damaged",
            "it is damaged",
        ),
        (
            Message("It is reused. Say which with {option.inputs_mean}. The default is old."),
            "It is reused. Say which with --inputs-mean. The default is old.",
            "It is reused. Say which with `inputs_mean`. The default is old.",
            "It is reused. The default is old.",
        ),
        (
            joined(["It erases a text.", Message("Give {option.keep_redacted}."), "It drops a label."]),
            "It erases a text. Give --keep-redacted. It drops a label.",
            "It erases a text. It drops a label.",
            "It erases a text. It drops a label.",
        ),
        (
            Message(
                "{rows:,} rows are busy: try again{cure}", rows=1200, cure=Message(", or raise {option.wait}")
            ),
            "1,200 rows are busy: try again, or raise --wait",
            "1,200 rows are busy: try again",
            "1,200 rows are busy: try again",
        ),
        (
            Message("give {option.table} or {option.query}"),
            "give --table or --query",
            "this can be done only on the command line",
            "this can be done only on the command line",
        ),
    ],
)
def test_each_interface_gives_only_advice_that_its_user_can_follow(message, command_line, api, page):
    assert [words.word(message) for words in (COMMAND_LINE, API, PAGE)] == [command_line, api, page]


def test_an_argument_is_quoted_for_the_shell():
    typed = COMMAND_LINE.word(Command("add_model", "profile:n=3|4"))
    assert shlex.split(typed.strip("`")) == ["ngstore", "model", "add", "profile:n=3|4"]


@pytest.mark.parametrize("vocabulary", [Vocabulary(), COMMAND_LINE, API, PAGE])
def test_users_text_is_never_reworded(vocabulary):
    assert vocabulary.word(TRICKY) == TRICKY
    error = InputError(Message("{{x}} {name!r} is {text}: give {option.sheet}", name=TRICKY, text=TRICKY))
    assert vocabulary.word(error.at(TRICKY).message).startswith(f"{TRICKY}: {{x}} {TRICKY!r} is {TRICKY}")


def test_the_command_line_repeats_an_unknown_name_as_it_was_given(tmp_path):
    run("train", write_jsonl(tmp_path / "in.jsonl", synthetic(6)))
    assert TRICKY in run("report", TRICKY).err


@pytest.mark.parametrize("kind", [InputError, ConfirmationError])
def test_an_error_from_a_worker_can_still_be_reworded(kind):
    error = kind(Message("{text}: run {cure}", text=TRICKY, cure=Command("upgrade"))).at("a.csv")
    received = pickle.loads(pickle.dumps(error))
    assert COMMAND_LINE.word(received.message) == f"a.csv: {TRICKY}: run `ngstore db upgrade`"
    assert (str(received), received.code) == (str(error), error.code)


def test_notes_are_reworded(capsys):
    message = Message("{text} See {option.dry_run}.", text=TRICKY)
    with terminal.reporting():
        note(message)
        note("Note: %s", message)
    assert capsys.readouterr().err == f"{TRICKY} See --dry-run.\nNote: {TRICKY} See --dry-run.\n"


@pytest.fixture
def upload(tmp_path):
    def send(content, headers, **query):
        headers = {"authorization": "Bearer a-long-token", **headers}
        return client.post(
            "/api/upload", params={"name": "in.csv", **query}, content=content, headers=headers
        )

    app = create_app(Settings(str(tmp_path / "served.db"), "a-long-token"))
    with TestClient(app, base_url="http://localhost") as client:
        yield send


@pytest.mark.parametrize(
    ("headers", "text_column", "separator"),
    [
        ({}, "`text_column`", "`label_separator`"),
        ({"ngstore-interface": "page"}, "“Text column”", "“Between several labels”"),
    ],
)
def test_replies_are_in_the_words_of_whoever_asked(upload, headers, text_column, separator):
    message = upload("`yes` {0},label\nhello,a\n", headers).json()["error"]["message"]
    assert "'`yes` {0}'" in message
    assert text_column in message
    joined_labels = "text,label\none,a\ntwo,b\nthree,a|b\n"
    assert separator in upload(joined_labels, headers).json()["error"]["message"]
    assert separator in upload(joined_labels, headers, dry_run=True).json()["doubts"][0]


def test_the_command_line_words_a_guards_question_and_a_summary(tmp_path):
    (path := tmp_path / "in.csv").write_text("text,label\none,a\ntwo,b\nthree,a|b\n")
    assert "--label-separator" in run("train", path).err
    dry_run = run("train", path, "--dry-run", "--format", "json")
    assert "--label-separator" in dry_run.err
    assert "--label-separator" in dry_run.json["doubts"][0]

    path.write_text('text,label\none,a\ntwo,b\n"say \\"hi\\" now",a\n')
    assert "--backslash-escapes" in run("train", path, "--skip-bad").out
    assert "--backslash-escapes" in run("train", path, "--skip-bad", "--format", "json").json["skipped"][0]
