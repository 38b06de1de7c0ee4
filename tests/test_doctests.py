"""The examples in the docstrings of `Store` run, and print what they show."""

import doctest
import shutil

import pytest
from support.helpers import ROOT

from ngstore import Store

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
