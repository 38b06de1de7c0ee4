from pathlib import Path

import pytest

from ngstore.errors import SpecError
from ngstore.runtime import registry
from ngstore.testing import assert_conforms, check

BROKEN = Path(__file__).with_name("broken_plugins.py")
BUILT_IN = [
    (kind, name)
    for kind in registry.KINDS
    for name in registry.names(kind)
    if any(package == "ngstore" for package, _ in registry.packages(kind, name))
]


@pytest.mark.parametrize(
    ("kind", "name"), [*BUILT_IN, ("unit", "prefix3"), ("classifier", f"{BROKEN}:Overlap")]
)
def test_sound_plugins_pass(kind, name):
    if name == "root":
        pytest.importorskip("simplemma")
    findings = check(kind, name)
    assert [finding for finding in findings if not finding.passed] == []
    assert ("other-files" if kind == "reader" else "incremental-equals-fresh") in {
        finding.check for finding in findings
    }


@pytest.mark.parametrize(
    ("kind", "name", "failed", "advice"),
    [
        ("measure", "not_a_number", "finite", "returned nan"),
        ("measure", "divides_by_document", "empty-profiles", "Do not divide"),
        ("measure", "mean_of_nothing", "disjoint-profiles", "no mean"),
        ("measure", "similarity", "smaller-is-closer", "negate a similarity"),
        ("measure", "drifting", "repeatable", "Keep nothing"),
        ("measure", "scribbling", "inputs-unchanged", "work on copies"),
        ("measure", "lopsided", "symmetric", "symmetric=True"),
        ("measure", "never_zero", "zero-on-self", "zero_on_self=True"),
        ("unit", "empty_tokens", "odd-texts", "empty token"),
        ("unit", "numbered_tokens", "repeatable", "counting it again"),
        ("unit", "two_minds", "batch-equals-function", "faster way"),
        ("smoother", "more_than_one", "at-most-one", "denominator too"),
        ("smoother", "needs_singletons", "tiny-counts", "fixed discount"),
        ("smoother", "own_denominators", "one-denominator-per-context", "level.totals"),
        ("smoother", "discounts_in_place", "inputs-unchanged", "level.counts"),
        ("classifier", "WrongShape", "finite", "a row per text"),
        ("classifier", "Distances", "higher-is-better", "Negate a distance"),
        ("classifier", "Noisy", "repeatable", "Seed"),
        ("classifier", "Undeclared", "declares-schemes", "word 1"),
        ("classifier", "Doubling", "inputs-unchanged", "work on copies"),
        ("classifier", "DividesByLength", "odd-data", "guard each division"),
        ("classifier", "ScaledByBatch", "one-equals-batch", "from the training"),
        ("classifier", "NeverForgets", "incremental-equals-fresh", "Keep fitted state"),
        ("classifier", "NoReasons", "reasons-add-up", "base"),
        ("classifier", "LeavesIn", "left-out-equals-removed", "totals"),
    ],
)
def test_a_broken_plugin_fails_with_advice(kind, name, failed, advice):
    failures = {f.check: f.message for f in check(kind, f"{BROKEN}:{name}") if not f.passed}
    assert advice in failures[failed]


def test_only_claimed_properties_are_checked():
    assert "symmetric" in {finding.check for finding in check("measure", "keselj")}
    assert "symmetric" not in {finding.check for finding in check("measure", "out-of-place")}


def test_a_function_is_checked_without_staying_registered():
    before = registry.names("measure")
    assert_conforms("measure", lambda c: -len(c.document_ranks))
    with pytest.raises(AssertionError, match="smaller-is-closer"):
        assert_conforms("measure", lambda c: len(c.document_ranks))
    assert registry.names("measure") == before


@pytest.mark.parametrize(
    ("kind", "name", "known"), [("measure", "nope", "keselj"), ("nope", "word", "smoother")]
)
def test_an_unknown_name_or_kind_lists_the_known_ones(kind, name, known):
    with pytest.raises(SpecError, match=known):
        check(kind, name)
