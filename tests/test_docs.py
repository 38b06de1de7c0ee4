"""The manual's commands run, and it leaves no command, option, view or method out."""

import re
import shlex

import pytest
import typer.main
from sqlalchemy import inspect
from support.helpers import ROOT, run, synthetic

from ngstore import Store
from ngstore.cli.main import app


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["README.md", "docs/tutorial.md", "docs/python.md"])
def test_the_examples_run(name, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NGSTORE_DB")
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", page(name), re.MULTILINE | re.DOTALL)
    assert len(blocks) > 1
    for language, code in blocks:
        if language == "python":
            exec(code, {})
            continue
        for program, *arguments in (shlex.split(line, comments=True) for line in code.splitlines()):
            if program == "ngstore":
                result = run(*arguments)
                assert result.code == 0, (arguments, result.err)
            elif program == "make":
                assert f"make {arguments[0]}\n" in page(".ci/run")


def commands(command, path=()):
    if path and (not hasattr(command, "commands") or command.invoke_without_command):
        yield " ".join(path), {p.opts[0] for p in command.params if p.opts[0].startswith("--")}
    for name, member in getattr(command, "commands", {}).items():
        yield from commands(member, (*path, name))


def test_every_command_and_option_is_documented():
    own, shared = page("docs/cli.md").split("## Shared options")
    shared = set(re.findall(r"--\w[\w-]*", " ".join(re.findall(r"^\|([^|]*)", shared, re.MULTILINE))))
    rows = re.findall(r"^\| `([a-z]+(?: [a-z]+)?)[^`]*` \|([^|]*)\|", own, re.MULTILINE)
    real = dict(commands(typer.main.get_command(app)))
    assert {name: set(re.findall(r"--[\w-]+", options)) for name, options in rows} == {
        name: options - shared for name, options in real.items()
    }
    assert shared <= set().union(*real.values())


def test_the_views_are_as_documented(store):
    rows = re.findall(r"^\| `(\w+)` \| `([\w, ]+)` \|", page("docs/sql.md"), re.MULTILINE)
    store.train(synthetic(3))
    with store._database.reading() as transaction:
        views = inspect(transaction.connection).get_view_names()
    assert dict(rows) == {view: ", ".join(store.sql(f"select * from {view}").columns) for view in views}


def test_every_method_is_documented():
    named = set(re.findall(r"`(\w+)[`(]", page("docs/python.md")))
    assert {name for name in dir(Store) if not name.startswith("_")} <= named


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    pages = list(ROOT.glob("docs/*.md"))
    for path in [*ROOT.glob("*.md"), *pages]:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", path.read_text(encoding="utf-8")):
            assert (path.parent / target).exists(), (path.name, target)
    assert all(f"(docs/{path.name})" in page("README.md") for path in pages)
