"""Whose labels win when a row meets what the store remembers."""

import pytest

from ngstore.core.labelling import Labelling, Origin, Renames
from ngstore.updates.rules import Knowledge, settle

NO_RENAMES, THEIRS = Renames({}), Origin("theirs", 5)
KNOWLEDGE = {
    "input": Knowledge(NO_RENAMES),
    "input, a renamed": Knowledge(Renames({"a": "z"})),
    "input, a removed": Knowledge(Renames({"a": None})),
    "own export": Knowledge(NO_RENAMES, Origin("ours", 5), own=True),
    "own export, a renamed since": Knowledge(Renames({"a": "z"}), Origin("ours", 5), own=True),
    "their export": Knowledge(NO_RENAMES, THEIRS),
    "their export, a renamed here": Knowledge(Renames({"a": "z"}), THEIRS),
}


def plain(labels):
    return Labelling(tuple(labels), tuple(labels))


def corrected(imported, labels, day=1, copied_from=None):
    return Labelling(tuple(labels), tuple(imported), f"2026-01-0{day}", copied_from=copied_from)


# Each letter is a label.
RULES = [
    # the row is of, the row, what is stored, the labels that win, and why
    ("input", plain("a"), None, "a", None),
    ("input", plain("b"), plain("a"), "b", None),
    ("input", plain("a"), corrected("a", "b"), "b", "kept_relabels"),
    ("input", plain("A"), corrected("a", "b"), "b", "kept_relabels"),
    ("input", plain("b"), corrected("a", "b"), "b", None),
    ("input", plain("c"), corrected("a", "b"), "c", None),
    ("input", plain("ac"), corrected("a", "b"), "ac", None),
    ("input, a renamed", plain("a"), None, "z", "redirected"),
    ("input, a renamed", plain("az"), None, "z", "redirected"),
    ("input, a renamed", plain("a"), corrected("a", "b"), "b", "kept_relabels"),
    ("input, a removed", plain("a"), None, "", "kept_out"),
    ("input, a removed", plain("ab"), None, "b", "redirected"),
    ("input, a removed", plain("a"), corrected("a", "b"), "b", "kept_relabels"),
    ("own export", plain("a"), corrected("a", "b"), "b", "kept_relabels"),
    ("own export", corrected("a", "b"), plain("a"), "a", "kept_relabels"),
    ("own export, a renamed since", plain("a"), None, "z", "redirected"),
    ("their export", corrected("a", "b"), plain("a"), "b", None),
    ("their export", corrected("a", "b", 2), corrected("a", "c", 1), "b", None),
    ("their export", corrected("a", "b", 1), corrected("a", "c", 2), "c", "kept_relabels"),
    ("their export", plain("a"), corrected("a", "b", copied_from="theirs:4"), "a", None),
    ("their export", plain("a"), corrected("a", "b", copied_from="theirs:6"), "b", "kept_relabels"),
    ("their export", plain("a"), corrected("a", "b", copied_from="others:4"), "b", "kept_relabels"),
    ("their export, a renamed here", plain("a"), None, "z", "redirected"),
    ("their export, a renamed here", plain("a"), plain("a"), "a", None),
]


@pytest.mark.parametrize(("writer", "row", "stored", "labels", "reason"), RULES)
def test_the_rules(writer, row, stored, labels, reason):
    outcome, why = settle(row, stored, KNOWLEDGE[writer], edited=False)
    assert (outcome.labels, why) == (tuple(labels), reason)


@pytest.mark.parametrize("writer", ["own export", "their export"])
def test_a_label_edited_in_an_export_is_a_correction_made_here(writer):
    row = corrected("a", "c", 1)
    assert settle(row, corrected("a", "b", 2), KNOWLEDGE[writer], edited=True) == (row, None)
