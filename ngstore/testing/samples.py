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

DOCUMENTS = [
    Document(text, (label,), f"{label}-{number}")
    for label, texts in _TEXTS.items()
    for number, text in enumerate(texts)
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

ODD_TEXTS = ["", " \n", "a", "?!", "nul\0 back\\slash <s>", "你好 🙂 ΩΨΦ", "ha" * 400, "bank " * 300]
