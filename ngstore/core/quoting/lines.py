"""A text as the rules see it: its lines that are not blank."""

from itertools import accumulate, compress, count

from ngstore.core.quoting import shapes

FENCE = "```"


class Lines(list[str]):
    """The lines of a text that are not blank, without white space at their ends."""

    def __init__(self, text: str) -> None:
        self._raw = text.splitlines(keepends=True)
        stripped = list(map(str.strip, self._raw))
        super().__init__(filter(None, stripped))
        #: The number of each line among all the lines, the blank ones included.
        self._numbers = list(compress(count(), stripped))
        self._has_blanks = bool(self) and self._numbers[-1] - self._numbers[0] >= len(self)
        if FENCE in text:
            self._hide_code()

    def _hide_code(self) -> None:
        """Replace each line between two Markdown fences with a word, so that no rule applies to code."""
        fences = [at for at, line in enumerate(self) if line.startswith(FENCE)]
        for start, stop in zip(fences[::2], fences[1::2], strict=False):
            self[start:stop] = [f"{FENCE} code"] * (stop - start)

    def follows_blank(self, at: int) -> bool:
        """Return whether a blank line separates this line from an earlier one."""
        return 0 < at < len(self._numbers) and self._numbers[at] - self._numbers[at - 1] > 1

    def is_indented(self, at: int) -> bool:
        """Return whether a line had white space before it."""
        return self._raw[self._numbers[at]][0] in " \t"

    def ends_in_space(self, at: int) -> bool:
        """Return whether a line had a space after it."""
        return self._raw[self._numbers[at]].rstrip("\r\n").endswith(" ")

    def may_open_paragraph(self, at: int) -> bool:
        """Return whether a paragraph can begin on this line. Text that was HTML has no blank lines at all."""
        if not at or self._numbers[at] - self._numbers[at - 1] > 1:
            return True
        if self[at - 1].endswith(shapes.SENTENCE_ENDS):
            return True
        return not self._has_blanks and not shapes.is_lower_case(self[at])

    def offsets(self, places: list[int]) -> list[int]:
        """Return where in the text each of these lines begins."""
        starts = [0, *accumulate(map(len, self._raw))]
        return [starts[self._numbers[at]] for at in places]
