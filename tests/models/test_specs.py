import pytest
from support.helpers import CLASSIFIERS

from ngstore.errors import SpecError
from ngstore.models import spec
from ngstore.models.parsing import parse


@pytest.mark.parametrize(
    ("written", "shortest"),
    [
        *((text, text) for text in CLASSIFIERS),
        (" profile: measure = keselj, n=5, unit=byte ", "profile:n=5"),
        ("weighted:char-weight=1.0,casing=turkish", "weighted:char_weight=1,casing=turkish"),
        ("weighted:unit.casing=keep", "weighted:unit.casing=keep"),
        ("language-model:unit=prefix5,punctuation=no", "language-model:unit=prefix5,punctuation=false"),
        ("blend:models=(profile:n=3,pad=true)+knn,weights=2+1", "blend:models=(profile:n=3)+knn,weights=2+1"),
    ],
)
def test_a_spec_has_one_shortest_and_one_full_form(written, shortest):
    model = parse(written)
    assert model.spec == shortest
    assert parse(model.full_spec).fingerprint == parse(shortest).fingerprint == model.fingerprint


def test_a_units_options_name_its_scheme():
    assert list(map(str, parse("weighted:unit=prefix3,char_unit.casing=keep").schemes())) == [
        "prefix3 1",
        "prefix3 2",
        "char 5 (casing=keep)",
    ]


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("wieghted", "no classifier 'wieghted'.*profile, stacked, weighted"),
        ("profile:size=3", "no option 'size'.*unit, n, length, measure, pad, .*decision"),
        ("profile:measure=euclid", "no measure 'euclid'.*keselj.*out-of-place"),
        ("profile:unit=word3", "no unit 'word3'"),
        ("profile:length=long", "takes a whole number or auto.all, not 'long'"),
        ("profile:n=0", "1 to 32"),
        ("profile:n=3,n=4", "twice"),
        ("profile:5", "option=value"),
        ("weighted:focus=nan", "takes a number"),
        ("weighted:decision=all", r"auto\|best\|threshold"),
        ("language-model:order=1000000000000", "1 to 32"),
        ("blend:models=(knn", "parentheses"),
        ("profile:measure=idea.py:f", "only installed plugins"),
    ],
)
def test_a_bad_spec_says_what_would_do(written, message):
    with pytest.raises(SpecError, match=message):
        parse(written)


def test_grids():
    assert spec.grid("knn|profile:unit=prefix3..4|word,n=1")[1:4] == [
        ("knn", {"unit": "prefix4", "n": "1"}),
        ("knn", {"unit": "word", "n": "1"}),
        ("profile", {"unit": "prefix3", "n": "1"}),
    ]
    assert spec.grid("(my.py:Own:k=10..30/10)|knn:k=1")[2:] == [
        ("my.py:Own", {"k": "30"}),
        ("knn", {"k": "1"}),
    ]
    for grid in ("profile:n=5..3", "profile:length=1..99999999999"):
        with pytest.raises(SpecError, match="points"):
            spec.grid(grid)
