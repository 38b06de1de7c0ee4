"""A text as the rules see it: its lines that are not blank."""

from itertools import accumulate


class Lines(list[str]):
    """The lines of a text that are not blank, without white space at their ends."""

    def __init__(self, text: str) -> None:
        self._raw = text.splitlines(keepends=True)
        stripped = list(map(str.strip, self._raw))
        super().__init__(filter(None, stripped))
        #: The number of each line among all the lines, the blank ones included.
        self._numbers = [number for number, line in enumerate(stripped) if line]

    def follows_blank(self, at: int) -> bool:
        """Return whether a blank line separates this line from an earlier one."""
        return 0 < at < len(self) and self._numbers[at] - self._numbers[at - 1] > 1

    def offsets(self, places: list[int]) -> list[int]:
        """Return where in the text each of these lines begins."""
        starts = [0, *accumulate(map(len, self._raw))]
        return [starts[self._numbers[at]] for at in places]
