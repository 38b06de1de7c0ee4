import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ngstore.api import Ngrams, Scheme, Texts, Unit

BYTES = Unit("bytes", "", "1", "bytes", lambda texts: [text.encode() for text in texts])
CHARACTERS = Unit("characters", "", "1", "characters", list)
#: Splits at bars, so that a word can hold a space.
WORDS = Unit("words", "", "1", "words", lambda texts: [list(filter(None, t.split("|"))) for t in texts])

TRAPS = [
    "\0",
    "\\",
    " ",
    "|",
    "\n",
    "a",
    "é",
    "я",
    "🙂",
    "x00",
    "x20",
    "xd0",
    "u0041",
    "<s>",
    "</s>",
    "#",
    "w" * 300,
]


def counted(text, unit, n, boundaries=False):
    return Texts([text]).count(Scheme(unit, n, boundaries)).ngrams


@pytest.mark.slow
@settings(max_examples=500, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.sampled_from(TRAPS) | st.characters(codec="utf-8"), max_size=14).map("".join),
    st.sampled_from([BYTES, CHARACTERS, WORDS]),
    st.integers(1, 8),
    st.booleans(),
)
def test_spellings_are_distinct_storable_and_read_back(text, unit, n, boundaries):
    ngrams = counted(text, unit, n, boundaries)
    spelt = ngrams.spell()
    assert len(set(spelt)) == len(ngrams)
    assert not any("\0" in spelling for spelling in spelt)
    read, rows = Ngrams.read(unit.kind, n, "\0".join(spelt).encode() if spelt else None)
    assert rows.tolist() == read.find(ngrams).tolist() == list(range(len(ngrams)))
    assert read.spell() == spelt


@pytest.mark.parametrize(
    ("text", "unit", "n", "boundaries", "expected"),
    [
        ("яя", BYTES, 3, False, {r"я\xd1", r"\x8fя"}),
        ("a\0\\", BYTES, 3, False, {r"a\x00\\"}),
        ("я", BYTES, 4, True, {r"\<s>я\</s>"}),
        (r"\x00", CHARACTERS, 4, False, {r"\\x00"}),
        ("a", CHARACTERS, 2, True, {r"\<s>a", r"a\</s>"}),
        ("New York|city", WORDS, 2, False, {r"New\x20York city"}),
        (r"<s>|\<s>", WORDS, 1, True, {"<s>", r"\\<s>", r"\<s>", r"\</s>"}),
    ],
)
def test_escapes(text, unit, n, boundaries, expected):
    assert set(counted(text, unit, n, boundaries).spell()) == expected


def test_long_words_stay_apart_and_fit_an_index():
    first, second = counted("|".join(["🙂" * 5000 + "a", "🙂" * 5000 + "b"]), WORDS, 1).spell()
    assert first != second
    assert first.startswith("🙂" * 40 + r"\#") and len(first.encode()) <= 256
