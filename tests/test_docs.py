"""The manual's commands run, and it leaves no command, option, view or method out."""

import dataclasses
import re
import shlex
from inspect import getdoc, signature

import pytest
import typer.main
from sqlalchemy import inspect
from support.helpers import ROOT, inspected, run, synthetic

import ngstore
from ngstore import Store, results
from ngstore.cli.main import application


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
                assert f"make {arguments[0]}\n" in page(".ci/run") or arguments == ["serve"]  # it never ends


def commands(command, path=()):
    if path and (not hasattr(command, "commands") or command.invoke_without_command):
        yield " ".join(path), {p.opts[0] for p in command.params if p.opts[0].startswith("--")}
    for name, member in getattr(command, "commands", {}).items():
        yield from commands(member, (*path, name))


def test_every_command_and_option_is_documented():
    own, shared = page("docs/cli.md").split("## Shared options")
    shared = set(re.findall(r"--\w[\w-]*", " ".join(re.findall(r"^\|([^|]*)", shared, re.MULTILINE))))
    rows = re.findall(r"^\| `([a-z]+(?: [a-z]+)?)[^`]*` \|([^|]*)\|", own, re.MULTILINE)
    real = dict(commands(typer.main.get_command(application())))
    assert {name: set(re.findall(r"--[\w-]+", options)) for name, options in rows} == {
        name: options - shared for name, options in real.items()
    }
    assert shared <= set().union(*real.values())


def test_the_views_are_as_documented(store, db):
    rows = re.findall(r"^\| `(\w+)` \| `([\w, ]+)` \|", page("docs/sql.md"), re.MULTILINE)
    store.train(synthetic(3))
    with inspected(db) as connection:
        views = inspect(connection).get_view_names()
    assert dict(rows) == {view: ", ".join(store.sql(f"select * from {view}").columns) for view in views}


METHODS = {name: method for name, method in vars(Store).items() if not name.startswith("_")}


def signature_of(name):
    """As the manual writes it: with defaults and the result's type, and without the arguments' types."""
    found = signature(METHODS[name])
    bare = [p.replace(annotation=p.empty) for p in found.parameters.values()][1:]
    return re.sub(r"\b(?:[a-z]+\.)+(?=[A-Z])", "", f"{name}{found.replace(parameters=bare)}").replace(
        "'", '"'
    )


def test_every_method_is_documented_as_it_is_declared():
    listed = re.findall(r"^(\w+\(.*\) -> .*)$", page("docs/python.md").replace("\n    ", " "), re.MULTILINE)
    assert sorted(listed) == sorted(map(signature_of, METHODS))


@pytest.mark.parametrize("name", METHODS)
def test_a_docstring_explains_each_argument(name):
    explained = re.findall(r"^    ([\w, ]+): ", getdoc(METHODS[name]), re.MULTILINE)
    assert sorted(", ".join(explained).replace(",", "").split()) == sorted(
        signature(METHODS[name]).parameters.keys() - {"self"}
    )


def test_every_result_type_is_importable_and_documented_with_its_fields():
    declared = {name: x for name, x in vars(results).items() if dataclasses.is_dataclass(x)}
    assert all(getattr(ngstore, name) is x for name, x in declared.items())
    listed = dict(
        re.findall(
            r"^\| `([A-Z]\w+)` \| `([\w, ]+)` \|", page("docs/python.md").split("## Errors")[0], re.MULTILINE
        )
    )
    assert listed == {name: ", ".join(f.name for f in dataclasses.fields(x)) for name, x in declared.items()}


@pytest.mark.parametrize("command", [name for name, _ in commands(typer.main.get_command(application()))])
def test_help_has_whole_names_and_an_example_that_parses(command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "50")
    shown = run(*command.split(), "--help").out
    assert "<" not in shown
    assert all(option in shown for option in dict(commands(typer.main.get_command(application())))[command])
    program, *example = shlex.split(shown.partition("Example:")[2])
    assert (program, " ".join(example).startswith(command)) == ("ngstore", True)
    monkeypatch.setenv("NGSTORE_TOKEN", "short")  # which keeps a server from starting
    assert run(*example).code in (0, 1)  # and not 2, for wrong usage


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    pages = list(ROOT.glob("docs/*.md"))
    for path in [*ROOT.glob("*.md"), *pages]:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", path.read_text(encoding="utf-8")):
            assert (path.parent / target).exists(), (path.name, target)
    assert all(f"(docs/{path.name})" in page("README.md") for path in pages)


def test_the_authorship_study_ends_in_a_dendrogram_and_a_table_with_marks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    passages = synthetic(360, noise=0.5)
    for number in range(120):
        (folder := tmp_path / "authors" / passages[number].labels[0]).mkdir(parents=True, exist_ok=True)
        (folder / f"work {number}.txt").write_text(" ".join(x.text for x in passages[number::120]))
    commands, code = re.findall(
        r"^```(?:sh|python)\n(.*?)^```", page("docs/research.md"), re.MULTILINE | re.DOTALL
    )
    assert len(commands.splitlines()) <= 6
    for _, *arguments in map(shlex.split, commands.splitlines()):
        result = run(*arguments)
        assert result.code == 0, (arguments, result.err)
    exec(code, {})
    assert (tmp_path / "figures" / "dendrogram.pdf").read_bytes().startswith(b"%PDF")
    table = (tmp_path / "table.tex").read_text()
    assert table.startswith(r"\begin{tabular}") and "$^{*" in table and "naive-bayes" in table
