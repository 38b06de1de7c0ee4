"""The sample texts that the conformance checks use."""

from ngstore.core.documents import Document

_TEXTS = {
    "money": [
        "The bank raised its interest rate, and bond prices fell.",
        "Share prices rose after the bank cut its interest rate.",
        "Investors sold bonds and shares as the bank warned of inflation.",
        "Inflation and a high interest rate worry the bank's investors.",
    ],
    "sport": [
        "The team won the match with a late goal.",
        "The coach praised the team after the football match.",
        "A goal in extra time won the football cup for the team.",
        "The goalkeeper saved the match, said the coach.",
    ],
    "време": [
        "Киша пада, а сутра ће бити сунца.",
        "Сутра облачно, киша и јак ветар.",
        "Јак ветар и снег, после подне киша.",
        "После подне сунце, сутра опет снег и ветар.",
    ],
}

#: Each category's texts are from these authors in turn. A text can have no value in a column, or several.
_AUTHORS = {
    "money": [("ann",), ("ann",), ("bo",), ()],
    "sport": [("bo",), ("bo",), ("cy lee",), ("ann", "bo")],
    "време": [("Ђорђе",), ("Ђорђе",), (), ("cy lee",)],
}

DOCUMENTS = [
    Document(text, (label,), f"{label}-{number}", features={"author": authors} if authors else {})
    for label, texts in _TEXTS.items()
    for number, (text, authors) in enumerate(zip(texts, _AUTHORS[label], strict=True))
]

#: These are edge cases: two labels, a category of one word, and an empty text.
ODD_DOCUMENTS = [
    Document("The bank bought the football team.", ("money", "sport"), "two-labels"),
    Document("zebra", ("one word",), "one-word"),
    Document("", ("blank",), "empty"),
]

#: These are unseen texts, one for each category of `DOCUMENTS`, in the categories' order.
QUERIES = [
    "Investors expect the bank to cut its interest rate.",
    "The coach said the team won the football match.",
    "Сутра киша, снег и јак ветар.",
]

#: These records have a known value, a new one, several, and a quoted reply with a signature.
RECORDS = [
    Document(QUERIES[0], features={"author": ("ann",)}),
    Document(QUERIES[1], features={"author": ("a newcomer",)}),
    Document("", features={"author": ("bo", "cy lee")}),
    Document(f"{QUERIES[1]}\n\n> {QUERIES[0]}\n\n-- \nAnn, of the bank", features={"author": ("ann",)}),
]

ODD_TEXTS = ["", " \n", "a", "?!", "nul\0 back\\slash <s>", "你好 🙂 ΩΨΦ", "ha" * 400, "bank " * 300]
