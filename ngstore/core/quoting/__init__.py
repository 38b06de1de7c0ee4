"""Telling a writer's own words from the quoted replies, signatures and footers around them."""

from ngstore.core.quoting.splitting import Passage, passages

__all__ = ["Passage", "passages"]
