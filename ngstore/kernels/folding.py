"""Folding the case of a text in one pass, from a table of what each character becomes."""

import cython
import numpy as np
from cython import longlong, uint
from cython.cimports.cpython.unicode import PyUnicode_FromKindAndData

_DOT_ABOVE = cython.declare(uint, 0x307)
_DOTLESS_I = cython.declare(uint, 0x131)


def fold(text: str, table: uint[:, ::1], fold_character: object) -> str:
    """Fold each character. Then drop a dot above that follows an i, and turn each dotless i into an i.

    `fold_character` turns a character into one, two or three. `table` has a row of four for each code point,
    which is zero until that character is met. It then holds their number and their code points.
    """
    folded: uint[::1] = np.empty(3 * len(text) + 1, np.uint32)
    size: longlong = 0
    previous: uint = 0
    offset: longlong
    character: cython.Py_UCS4
    for character in text:
        row: longlong = cython.cast(uint, character)
        if not table[row, 0]:
            result: str = fold_character(character)[:3]
            for offset in range(len(result)):
                table[row, offset + 1] = ord(result[offset])
            table[row, 0] = len(result)
        for offset in range(table[row, 0]):
            code: uint = table[row, offset + 1]
            folded[size] = ord("i") if code == _DOTLESS_I else code
            size += code != _DOT_ABOVE or previous != ord("i")
            previous = code
    return PyUnicode_FromKindAndData(4, cython.address(folded[0]), size)
