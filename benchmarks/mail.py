"""Measure how quoted replies, signatures and footers change the answers on a corpus of short texts.

    python benchmarks/mail.py CORPORA --corpus banking77

It wraps the texts as mail, in the styles of many clients and languages. The footers and the quotes are made
of other texts of the same file, so they are full of words that point to wrong categories.
"""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from random import Random
from statistics import mean

import mail_styles
from mail_styles import LANGUAGES, Sender
from measuring import parser_for, print_header, print_row, read_rows, write_rows

from ngstore import Store

TRAINING_TEXTS = 6000
#: The number of people who write. Each has one signature, so signatures recur as they do in real mail.
SENDERS = 40
CONFIDENT = 0.8


def domain_words(random: Random, texts: Sequence[str], count: int) -> list[str]:
    """Return words of random texts. It prefers long words, which say more about a category."""
    found: list[str] = []
    for text in random.choices(texts, k=count):
        words = sorted((word.strip(".,?!").lower() for word in text.split()), key=len)
        found += random.sample(words[-3:], min(len(words), 2))
    return found[:count]


def slogan(random: Random, texts: Sequence[str]) -> str:
    """Return a sentence full of the words of the texts."""
    words = domain_words(random, texts, 20)
    pairs = (" ".join(words[at : at + 2]) for at in range(0, len(words), 2))
    return f"Ask us about {', '.join(pairs)}."


def _sender(random: Random, texts: Sequence[str]) -> Sender:
    language = LANGUAGES[0] if random.random() < 0.4 else random.choice(LANGUAGES)
    return Sender(
        language,
        mail_styles.pick(random, language.names),
        f"user{random.randrange(100)}@example.com",
        " ".join(domain_words(random, texts, 3)).title(),
        slogan(random, texts),
    )


def messy(texts: Sequence[str], seed: int, *, signed: float = 0.5, quoting: float = 0.4) -> list[str]:
    """Return the texts as mail. The share `signed` get a signature, and `quoting` quote two other texts."""
    random = Random(seed)
    senders = [_sender(random, texts) for _ in range(SENDERS)]
    signatures = [mail_styles.signature(random, sender) for sender in senders]
    mails = []
    for text in texts:
        parts = [text]
        if random.random() < signed:
            parts.append(random.choice(signatures))
        if random.random() < quoting:
            body = "\n".join(random.choices(texts, k=2))
            earlier = mail_styles.earlier_message(random, random.choice(senders), body)
            style = random.choice(mail_styles.QUOTE_STYLES)
            is_bottom_posted = style is mail_styles.thunderbird and random.random() < 0.5
            parts.insert(0 if is_bottom_posted else len(parts), style(random, earlier))
        mails.append("\n\n".join(parts))
    return mails


def with_unmarked_footer(texts: Sequence[str], seed: int, *, footers: int = 5) -> list[str]:
    """Return each text with one of a few footers, which nothing marks as a footer."""
    random = Random(seed)
    pool = [random.choice([" ", "\n", "\n\n"]) + slogan(random, texts) for _ in range(footers)]
    return [text + random.choice(pool) for text in texts]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--corpus", default="banking77", help="a corpus of short texts (default: banking77)")
    parser.add_argument("--model", default="stacked", help="a spec (default: stacked)")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    corpus, seed = arguments.corpora / arguments.corpus, arguments.seed
    training, test = read_rows(corpus / "train.jsonl.gz"), read_rows(corpus / "test.jsonl.gz")
    training = Random(seed).sample(training, min(TRAINING_TEXTS, len(training)))
    training_texts, test_texts = ([row["text"] for row in rows] for rows in (training, test))
    messy_test = messy(test_texts, seed + 1)
    unmarked_test = with_unmarked_footer(test_texts, seed)
    trials = [
        (
            "clean",
            training_texts,
            {"clean": test_texts, "messy": messy_test, "unmarked footer": unmarked_test},
        ),
        ("messy", messy(training_texts, seed), {"messy": messy_test}),
    ]

    print_header("training", "test", "accuracy", f"answers at {CONFIDENT} or more", "wrong among those")
    for training_name, texts, tests in trials:
        with tempfile.TemporaryDirectory() as folder, Store(Path(folder, "store.db")) as store:
            rows = (row | {"text": text} for row, text in zip(training, texts, strict=True))
            store.train(write_rows(Path(folder, "train.jsonl"), rows), model=arguments.model)
            for test_name, asked in tests.items():
                print_row(training_name, test_name, *_figures(store, asked, [row["labels"] for row in test]))


def _figures(store: Store, texts: list[str], labels: list[list[str]]) -> list[str]:
    """Return the accuracy, the share of answers that are confident, and the share of those that are wrong."""
    answers = store.classify(texts)
    right = [answer.label in true for answer, true in zip(answers, labels, strict=True)]
    confident = [x for x, answer in zip(right, answers, strict=True) if (answer.confidence or 0) >= CONFIDENT]
    wrong = f"{1 - mean(confident):.3f}" if confident else ""
    return [f"{mean(right):.3f}", f"{len(confident) / len(right):.3f}", wrong]


if __name__ == "__main__":
    main()
