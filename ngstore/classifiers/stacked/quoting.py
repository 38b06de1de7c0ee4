"""Reading texts both whole and without their quoted passages, so that the two can be weighed."""

from typing import Any, NamedTuple

import numpy as np

from ngstore.api import Ints, Texts

#: The weight of quoted passages, unless they count in full. It is above 0 so that they decide when nothing
#: else does.
OWN_WORDS = 0.01


class Readings(NamedTuple):
    """A batch of texts, followed by the own words of those that have quoted passages."""

    texts: Texts
    #: The texts that have quoted passages.
    split: Ints

    @staticmethod
    def of(texts: Texts, quoted_weight: float | None = None) -> "Readings":
        """Split the texts, unless their quoted passages count in full."""
        if quoted_weight == 1 or texts.own is texts:
            return Readings(texts, _NONE)
        split = np.flatnonzero(texts.own.lengths < texts.lengths)
        own = texts.own.take(split.tolist())
        both = Texts([*texts, *own], [*texts.features, *own.features])
        if quoted_weight is not None:
            # The texts are being answered, and confidence need not count their own words again.
            rows = np.arange(len(texts))
            rows[split] = np.arange(len(texts), len(both))
            texts.own.part_of = both, rows
        return Readings(both, split)

    @property
    def sources(self) -> Ints:
        """Return the text that each reading is of."""
        return np.append(np.arange(len(self.texts) - len(self.split)), self.split)

    def weighed(self, by_reading: Any, quoted_weight: float) -> Any:
        """Return a value for each text, between that of its own words and that of the whole text."""
        if not len(self.split):
            return by_reading
        whole, own = np.split(by_reading, [len(self.texts) - len(self.split)])
        by_text = whole.copy()
        by_text[self.split] = own + quoted_weight * (whole[self.split] - own)
        return by_text

    def chosen(self, by_reading: Any, quoted_weight: float) -> Any:
        """Return each text's value for the one reading that its scores rest on."""
        return self.weighed(by_reading, 0 if quoted_weight < 1 else 1)


_NONE = np.zeros(0, np.int64)
