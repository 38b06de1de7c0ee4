"""The examples in the docstrings of `Store` run, and `ReadOptions` is as the manual describes it."""

import dataclasses
import doctest
import re
import shutil

import pytest
from support.helpers import ROOT

from ngstore import ReadOptions, Store

DOCSTRINGS = {test.name: test for test in doctest.DocTestFinder().find(Store, globs={}) if test.examples}


@pytest.fixture(scope="module")
def trained_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("doctests") / "ngstore.db"
    with Store(path) as store:
        store.train(ROOT / "examples/support/train.jsonl")
        store.prepare()
    return path


@pytest.mark.parametrize("name", DOCSTRINGS)
def test_the_example_prints_what_it_shows(name, trained_file, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    failures = []
    with Store(shutil.copy(trained_file, tmp_path)) as store:
        DOCSTRINGS[name].globs = {"store": store}
        outcome = doctest.DocTestRunner(verbose=False).run(DOCSTRINGS[name], out=failures.append)
    assert outcome.failed == 0, "".join(failures)


def test_every_public_method_has_an_example():
    public = {f"Store.{name}" for name in vars(Store) if not name.startswith("_")}
    assert public <= DOCSTRINGS.keys()


def test_the_manual_lists_every_field_of_read_options():
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    section = page.split("\n## Reading options\n")[1].split("\n## ")[0]
    listed = re.findall(r"^\| `(\w+)` \|", section, re.MULTILINE)
    assert sorted(listed) == sorted(field.name for field in dataclasses.fields(ReadOptions))


@pytest.mark.parametrize("method", ["train", "add_to_inbox", "classify_files", "evaluate", "sweep"])
@pytest.mark.parametrize("given, field", [("text_column", "text_columns"), ("label_column", "label_column")])
def test_a_reading_option_given_as_an_argument_says_what_to_write(method, given, field):
    expected = f"{method}() has no argument '{given}': write options=ReadOptions({field}=...)"
    with Store() as store, pytest.raises(TypeError, match=re.escape(expected)):
        getattr(store, method)([{"question": "Where is my order?"}], **{given: "question"})
