import pytest

from ngstore.errors import SpecError
from ngstore.models.function_plugins import unit_named


def tokens(name, text, variant=""):
    return unit_named(name, variant)(text)


@pytest.mark.parametrize("name", ["word", "char", "prefix4"])
@pytest.mark.parametrize(
    "spellings",
    [
        ["ISPARTA", "Isparta", "ısparta"],
        ["INDIA", "India", "india"],
        ["İZMİR", "İzmir", "izmir", "I\u0307zmir"],
        ["STRASSE", "Straße"],
        ["ＡＢＣ", "abc"],
    ],
)
def test_spellings_of_one_word_meet(name, spellings):
    assert len({tuple(tokens(name, spelling)) for spelling in spellings}) == 1


@pytest.mark.parametrize(
    ("name", "variant", "text", "expected"),
    [
        ("word", "", "Don't pay $3.50!", "don ' t pay $ 3 . 50 !"),
        ("word", "punctuation=false", "Don't pay $3.50!", "don t pay 3 50"),
        ("word", "casing=turkish", "ILIK İLİK", "ılık ilik"),
        ("word", "casing=keep", "Keep IT", "Keep IT"),
        ("word", "", "我爱Python和すし", "我 爱 python 和 す し"),
        ("word", "punctuation=false", "你好，世界", "你 好 世 界"),
        ("word", "", "हिन्दी भाषा", "हिन्दी भाषा"),
        ("word", "", "ok🙂 𐌰𐌱 𠀀𠀁", "ok 🙂 𐌰𐌱 𠀀 𠀁"),
        ("prefix3", "", "Kitaplar ev", "kit ev"),
        ("prefix12", "", "internationalisation", "internationa"),
    ],
)
def test_words(name, variant, text, expected):
    assert tokens(name, text, variant) == expected.split()


@pytest.mark.parametrize(
    ("variant", "text", "expected"),
    [
        ("", "A \t\n b!", " a b! "),
        ("", " \n", ""),
        ("edges=false,punctuation=false,casing=turkish", "Irmak'ta, su!", "ırmak ta su"),
    ],
)
def test_characters(variant, text, expected):
    assert tokens("char", text, variant) == expected


def test_bytes_are_untouched():
    assert tokens("byte", "É \n") == b"\xc3\x89 \n"


def test_a_word_is_split_alike_whatever_else_the_text_holds():
    text = "".join(map(chr, range(1, 128)))
    assert tokens("word", text) == tokens("word", text + " é")[:-1] == tokens("word", text + " 🙂")[:-1]


@pytest.mark.parametrize(
    ("variant", "text", "expected"),
    [
        ("", "The mice were running", "the mouse be run"),
        ("language=de", "Häuser", "haus"),
        ("language=tr", "KİTAPLAR kitapları", "kitap kitap"),
    ],
)
def test_roots(variant, text, expected):
    pytest.importorskip("simplemma")
    assert tokens("root", text, variant) == expected.split()


@pytest.mark.parametrize(
    ("name", "variant", "reason"),
    [("prefix0", "", "at least one letter"), ("root", "language=xx", "simplemma|the languages are")],
)
def test_an_unusable_unit_says_why(name, variant, reason):
    with pytest.raises(SpecError, match=reason):
        unit_named(name, variant)


def test_curly_quotes_meet_straight_ones():

    curly, straight = "“I’m”", '"I\'m"'
    assert tokens("word", curly) == tokens("word", straight) != tokens("word", curly, "casing=keep")
