"""The manual's commands run, and it leaves no command, option, view or method out."""

import dataclasses
import re
from inspect import getdoc, signature

import pytest
from sqlalchemy import inspect
from support.helpers import ROOT, inspected, synthetic
from support.manual import code_blocks, commands, run_successfully

import ngstore
from ngstore import Store, results


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "name",
    [
        "README.md",
        pytest.param("docs/tutorial.md", marks=pytest.mark.slow),
        "docs/python.md",
        pytest.param("docs/production.md", marks=pytest.mark.slow),
    ],
)
def test_the_examples_run(name, in_a_clone):
    blocks = code_blocks(page(name))
    assert len(blocks) > 1
    for language, code in blocks:
        if language == "python":
            exec(code, {})
            continue
        for line in code.splitlines():
            if line.startswith("make "):
                # CI runs these targets, except that test-all includes test and that serve never ends.
                target = line.split()[1]
                assert f"\n{target}:" in page("Makefile")
                assert f"make {target}\n" in page(".ci/run") or target in ("test", "serve")
            else:
                run_successfully(line)


def test_every_command_and_option_is_documented():
    own, shared = page("docs/cli.md").split("## Shared options")
    shared = set(re.findall(r"--\w[\w-]*", " ".join(re.findall(r"^\|([^|]*)", shared, re.MULTILINE))))
    rows = re.findall(r"^\| `([a-z]+(?: [a-z]+)?)[^`]*` \|([^|]*)\|", own, re.MULTILINE)
    real = commands()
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
    """Format a method as the manual does: with defaults and the return type, but no argument types."""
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
    declared = {name: x for name in dir(results) if dataclasses.is_dataclass(x := getattr(results, name))}
    assert all(getattr(ngstore, name) is x for name, x in declared.items())
    listed = dict(
        re.findall(
            r"^\| `([A-Z]\w+)` \| `([\w, ]+)` \|", page("docs/python.md").split("## Errors")[0], re.MULTILINE
        )
    )
    assert listed == {name: ", ".join(f.name for f in dataclasses.fields(x)) for name, x in declared.items()}


def anchors_of(path):
    headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    pages = list(ROOT.glob("docs/*.md"))
    for path in [*ROOT.glob("*.md"), *pages]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
            target = path.parent / (name or path.name)
            assert target.exists(), (path.name, name)
            assert not anchor or anchor in anchors_of(target), (path.name, name, anchor)
    assert all(f"(docs/{path.name})" in page("README.md") for path in pages)


def test_the_authorship_study_ends_in_a_dendrogram_and_a_table_with_marks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    passages = synthetic(360, noise=0.5)
    for number in range(120):
        (folder := tmp_path / "authors" / passages[number].labels[0]).mkdir(parents=True, exist_ok=True)
        (folder / f"work {number}.txt").write_text(" ".join(x.text for x in passages[number::120]))
    (_, lines), (_, code) = code_blocks(page("docs/research.md"))
    assert len(lines.splitlines()) <= 6
    for line in lines.splitlines():
        run_successfully(line)
    exec(code, {})
    assert (tmp_path / "figures" / "dendrogram.pdf").read_bytes().startswith(b"%PDF")
    table = (tmp_path / "table.tex").read_text()
    assert table.startswith(r"\begin{tabular}") and "$^{*" in table and "naive-bayes" in table
