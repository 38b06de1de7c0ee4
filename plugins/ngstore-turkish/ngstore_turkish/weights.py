"""The feature weights of zemberek's averaged perceptron."""

from functools import lru_cache

import numpy as np

from ngstore_turkish.backend import CompressedWeights, resource

_MODEL = CompressedWeights.deserialize(resource("zemberek", "resources/ambiguity/model-compressed"))

# The model's table alternates a feature's fingerprint and its weight.
_FINGERPRINTS = frozenset(_MODEL.lookup.data[::2].tolist())


@lru_cache(maxsize=200_000)
def weight(feature: str) -> float:
    """Return a feature's weight, or 0 if the model does not know the feature."""
    # zemberek's look-up is slow and most features are unknown, so the fingerprint is tried first.
    return _look_up(feature) if _fingerprint(feature) in _FINGERPRINTS else 0.0


def _fingerprint(feature: str) -> int:
    """Return the low 27 bits of Java's `String.hashCode` for the feature."""
    code = 0
    for character in feature:
        code = (31 * code + ord(character)) & 0x7FFFFFF
    return code


@lru_cache(maxsize=200_000)
def _look_up(feature: str) -> float:
    with np.errstate(over="ignore"):  # Its hash is meant to overflow.
        return float(_MODEL.get_(feature))
