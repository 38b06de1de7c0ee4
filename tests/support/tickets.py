"""Tickets whose label is decided by a column and not by their words."""

from support.helpers import synthetic

from ngstore import ReadOptions

TEAMS = {"ann lee": "billing", "bo": "shipping", "cy": "support"}
OPTIONS = ReadOptions(text_columns=("summary", "details"), feature_columns=("sender",))
#: A new ticket without its sender.
TICKET = {"summary": "rocket", "details": "soup and a goal"}


def tickets(count=90):
    """Generate rows in which each sender writes about every topic, and always gets the same label."""
    rows = []
    for number, document in enumerate(synthetic(count)):
        sender = list(TEAMS)[number // 3 % 3]
        summary, details = document.text.split(" ", 1)
        row = {"id": document.id, "summary": summary, "details": details, "sender": sender}
        rows.append(row | {"label": TEAMS[sender], "day": f"20{10 + number // 12}-{number % 12 + 1:02}-01"})
    return rows


def from_each_sender():
    return [{**TICKET, "sender": sender} for sender in TEAMS]
