"""The pages on classifiers and plugins say what the code does."""

import re
from pathlib import Path

import pytest

from ngstore import api
from ngstore.models.options import options_of
from ngstore.runtime import registry

ROOT = Path(__file__).parents[2]


def read(path):
    return (ROOT / path).read_text(encoding="utf-8")


def names_in_code(page):
    spans = re.findall(r"`([^`\n]+)`", read(page))
    return set(re.findall(r"[\w-]+", " ".join(spans)))


def test_the_plugin_page_quotes_tested_code():
    sources = [
        "plugins/ngstore-measures/ngstore_measures/dice.py",
        "plugins/ngstore-measures/pyproject.toml",
        "ngstore/smoothers/additive.py",
        "plugins/ngstore-arff/ngstore_arff/__init__.py",
        "plugins/ngstore-complement/ngstore_complement/__init__.py",
        "examples/plugins/shares.py",
    ]
    blocks = re.findall(r"```(?:python|toml)\n(.*?)```", read("docs/plugins.md"), re.DOTALL)
    for block, source in zip(blocks, sources, strict=True):
        assert block in read(source)


def test_the_plugin_page_covers_the_whole_api():
    assert set(api.__all__) - names_in_code("docs/plugins.md") == set()


@pytest.mark.parametrize("kind", [kind for kind in registry.KINDS if kind != "encoder"])
def test_every_built_in_and_its_options_are_documented(kind):
    built_in = [name for name in registry.names(kind) if "ngstore" in dict(registry.packages(kind, name))]
    options = [option for name in built_in for option in options_of(registry.load(kind, name))]
    assert built_in
    assert {*built_in, *options} - names_in_code(
        f"docs/{'formats' if kind == 'reader' else 'classifiers'}.md"
    ) == set()
