"""Every Python gives the same tokens and label keys, so a team with several can share a store."""

import os
import subprocess
import sys

import pytest
from support.helpers import ROOT, connected, synthetic

from ngstore import Store

#: Unicode 15 to 17 added these: a capital of U+0264, a modifier letter with a decomposition, a Kawi letter,
#: a combining mark, and a Todhri letter that composes with U+0307.
NEWER = "\ua7cb\U0001e030\U00011f04\u0897\U000105d2\u0307"

FINGERPRINT = """
import hashlib
from ngstore.core import unicode

every = [chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000]
text = " a".join(every) + "\\u0316\\u0307".join(every)
changed = [unicode.normalize("NFC", text), unicode.normalize("NFKC", text), unicode.casefold(text)]
print(hashlib.sha256("".join(changed).encode()).hexdigest()[:16])
"""


@pytest.mark.slow
@pytest.mark.parametrize("python", [sys.executable, *filter(None, [os.environ.get("NGSTORE_TEST_PYTHON")])])
def test_every_character_is_treated_as_in_unicode_14(python):
    """The expected value comes from Python 3.11, whose own tables are Unicode 14's."""
    printed = subprocess.run([python, "-c", FINGERPRINT], capture_output=True, text=True, cwd=ROOT).stdout
    assert printed.strip() == "9c3ebae1d5305d4e"


def test_newer_characters_are_symbols_with_no_case(store):
    store.train([(f"A{NEWER}b", "\ua7cb"), ("other", "\u0264")], model="naive-bayes")
    assert [category.name for category in store.categories()] == ["\u0264", "\ua7cb"]
    assert {row.ngram for row in store.profile("\ua7cb")} >= {"a", *NEWER[:-1], "\u0307b"}


def test_an_upgrade_recounts_what_a_newer_unicode_counted(store, db):
    store.train([*synthetic(3), ("odd", "\ua7cb")])
    with connected(db) as connection:  # as the first release left it on Python 3.14
        connection.execute("update _schemes set version = '1, Unicode 16.0.0'")
        connection.execute("update _categories set folded = '\u0264' where name = '\ua7cb'")
    Store(db).upgrade()
    assert (store.check(), store.classify("odd").label) == ([], "\ua7cb")
