"""Fitting and scoring in memory, and a small random corpus."""

import random
from collections.abc import Iterable
from pathlib import Path

from ngstore.api import Floats, Texts
from ngstore.core.documents import Document
from ngstore.models.model import Fitted
from ngstore.models.parsing import parse
from ngstore.models.training import InMemory

ORACLE = Path(__file__).parent / "oracle"
CLASSIFIERS = ["weighted", "profile", "language-model", "naive-bayes", "knn", "linear", "blend"]
SMOOTHERS = ["laplace", "witten-bell", "absolute", "kneser-ney", "good-turing"]


def labelled(**texts: Iterable[str]) -> list[Document]:
    return [
        Document(text, (label,), f"{label}{number}")
        for label, own in texts.items()
        for number, text in enumerate(own)
    ]


def fit(spec: str, documents: Iterable[Document]) -> Fitted:
    return parse(spec, files=True).fit(InMemory.of(documents))


def scores(spec: str, documents: Iterable[Document], texts: Iterable[str]) -> Floats:
    return fit(spec, documents).score(Texts(texts)).values


def corpus(size: int, seed: int = 0, categories: str = "abcd") -> list[Document]:
    """Each category has words of its own, and all share some. Every seventh document has two labels."""
    chance = random.Random(seed)
    shared = ["the", "and", "of", "şey", "это", "的", ",", "!"]
    documents = []
    for number in range(size):
        labels = sorted(chance.sample(categories, 2 if number % 7 == 6 else 1))
        own = [f"{label * 3}{ending}" for label in labels for ending in ("", "ing", "ed", "ler", "ов", "s")]
        words = chance.choices(shared + own + [f"rare{chance.randrange(60)}"], k=chance.randint(4, 14))
        documents.append(Document(" ".join([*words, chance.choice(own)]), tuple(labels), f"{seed}-{number}"))
    return documents
