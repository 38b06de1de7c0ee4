"""Turkish roots with their part of speech, as a unit for ngstore."""

from ngstore_turkish.unit import root_pos

__all__ = ["root_pos"]
