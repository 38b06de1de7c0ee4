"""Keeping the passwords in database URLs out of messages."""

import re
from collections.abc import Iterable
from urllib.parse import quote

UNREADABLE_URL = (
    "the database URL cannot be read. Write it as postgresql://user:password@host:5432/database, "
    "with %40 for an @ in the password"
)
_URL = re.compile(r"://|password\s*=|^postgres[\w+]*:|^[^/\\]{2,}:.*@", re.IGNORECASE)


def may_be_url(text: str) -> bool:
    """Even a mistyped one. It is never repeated in a message, or taken for a file's name."""
    return bool(_URL.search(text))


def hide_password(text: str) -> str:
    """In any URL within the text. One that was taken for a path has lost a slash."""
    return re.sub(r"(\w:/{1,2}[^\s:/@]*:)\S+@", r"\1***@", text)


def is_secret(key: str) -> bool:
    return bool(re.search("pass|pwd|secret|token", key, re.IGNORECASE))


def without_secrets(message: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        for form in (secret, quote(secret)):
            message = re.sub(rf"(?<!\w){re.escape(form)}(?!\w)", "***", message)
    return message
