"""Functions that keep the passwords in database URLs out of messages."""

import re
from collections.abc import Iterable
from urllib.parse import quote

UNREADABLE_URL = (
    "the database URL cannot be read. Write it as postgresql://user:password@host:5432/database, "
    "with %40 for an @ in the password"
)
_URL = re.compile(r"://|password\s*=|^postgres[\w+]*:|^[^/\\]{2,}:.*@", re.IGNORECASE)


def may_be_url(text: str) -> bool:
    """Return whether a string looks like a database URL, even a mistyped one.

    Such a string may contain a password, so it must not be shown in a message or used as a file name.
    """
    return bool(_URL.search(text))


def hide_password(text: str) -> str:
    """Replace the password in any URL in the text with ***, even if `Path` has turned :// into :/."""
    return re.sub(r"(\w:/{1,2}[^\s:/@]*:)\S+@", r"\1***@", text)


def is_secret(key: str) -> bool:
    """Return whether the name of a connection parameter suggests that its value is a secret."""
    return bool(re.search("pass|pwd|secret|token", key, re.IGNORECASE))


def without_secrets(message: str, secrets: Iterable[str]) -> str:
    """Replace each of the secrets in a message with ***, whether it is plain or percent-encoded."""
    for secret in secrets:
        for form in (secret, quote(secret)):
            message = re.sub(rf"(?<!\w){re.escape(form)}(?!\w)", "***", message)
    return message
