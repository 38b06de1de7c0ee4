"""Adding up the votes of each text's n-grams, weighted by their counts and by where they first occur.

The texts' n-grams come as a `Distinct`, or as its arrays.
"""

import cython
import numpy as np
from cython import double, longlong
from cython.cimports.libc.math import log
from cython.cimports.ngstore.kernels.prefetch import prefetch

#: Votes are taken for the whole text and for two horizons. An n-gram that first occurs after a horizon's
#: number of characters counts half.
_NEAR = cython.declare(double, 45)
_FAR = cython.declare(double, 300)

#: A text's n-grams are sorted into dense and sparse rows this many at a time.
_GROUP = cython.declare(longlong, 256)
#: A row is fetched from memory this many n-grams before it is needed.
_AHEAD = cython.declare(longlong, 8)

_SUBLINEAR = cython.declare(double[::1], 1 + np.log(np.arange(256, dtype=np.float64).clip(1)))

#: An n-gram of a text: the place of its row, its count, and how many characters precede it.
_Found = cython.struct(place=cython.int, count=cython.int, position=double)
#: The same with its weights: its sublinear count, and its nearness at the two horizons.
_Weighted = cython.struct(place=longlong, count=double, near=double, far=double)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _sublinear(count: cython.int) -> double:
    return _SUBLINEAR[count] if count < len(_SUBLINEAR) else 1 + log(count)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _nearness(position: double, horizon: double) -> double:
    """Return the weight of an n-gram that this many characters precede."""
    return horizon * horizon / (horizon * horizon + position * position)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _token_length(characters: double, tokens: double) -> double:
    """Return the mean length of a text's tokens, since a unit does not say where each came from."""
    return characters / max(tokens, 1.0)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _weighted(found: _Found, known: double[3]) -> _Weighted:
    """Return the weights of a known n-gram, and add them to the text's totals for each horizon."""
    near: double = _nearness(found.position, _NEAR)
    far: double = _nearness(found.position, _FAR)
    known[0] += 1
    known[1] += near
    known[2] += far
    return _Weighted(place=found.place, count=_sublinear(found.count), near=near, far=far)


def sublinear(counts: cython.const[cython.int][::1]) -> np.ndarray:
    """Return 1 + ln(count) for each count."""
    weights_array = np.empty(len(counts))
    weights: double[::1] = weights_array
    pair: longlong
    with cython.nogil:
        for pair in range(len(counts)):
            weights[pair] = _sublinear(counts[pair])
    return weights_array


def emphasis(
    text_starts: cython.const[longlong][::1],
    firsts: cython.const[cython.int][::1],
    counts: cython.const[cython.int][::1],
    token_starts: cython.const[longlong][::1],
    lengths: cython.const[longlong][::1],
) -> np.ndarray:
    """Return for each n-gram its sublinear count, and then its weight at each horizon.

    `lengths` has each text's number of characters.
    """
    weights_array = np.empty((len(firsts), 4))
    weights: double[:, ::1] = weights_array
    text: longlong
    pair: longlong
    with cython.nogil:
        for text in range(len(text_starts) - 1):
            token_length: double = _token_length(lengths[text], token_starts[text + 1] - token_starts[text])
            for pair in range(text_starts[text], text_starts[text + 1]):
                position: double = (firsts[pair] - token_starts[text]) * token_length
                weights[pair, 0] = _sublinear(counts[pair])
                weights[pair, 1] = 1
                weights[pair, 2] = _nearness(position, _NEAR)
                weights[pair, 3] = _nearness(position, _FAR)
    return weights_array


@cython.final
@cython.cclass
class VoteTable:
    """One channel's weighted votes for each n-gram, laid out so that they are quick to add up.

    Each entry has four terms: the channel's first vote, and then for each horizon the weighted sum of its
    other votes. A row is stored in one of two ways:

    - Most of the work is in the few n-grams that at least half of the categories have. Their rows are
      *dense*. They have a block of 16 numbers for every four categories, with each term's four values side by
      side, so that the compiler can add them as vectors.
    - A *sparse* row is its number of entries, followed by each entry's category and terms. Most are of an
      n-gram that only one document has, and those of one category are stored only once.

    Args:
        height: The number of rows that will be appended.
        entries: The number of their entries.
        factors: For each horizon and category: the weight of the first vote in the base score, its weight in
            the mix, and what any known n-gram adds to the mix.
        plane: The plane of `kernels.mixing` for the first horizon's votes. The next ones get the others.
    """

    _factors: cython.const[double][:, :, ::1]
    _plane: longlong
    _width: longlong
    _blocks: longlong
    #: Where each row is: a positive place in `_sparse`, the bitwise complement of a place in `_dense`, or 0
    #: for an empty row. Row r's place is at r + 1, after an empty row that stands for -1.
    _places: cython.int[::1]
    #: Its first row is all zeros.
    _dense: cython.float[::1]
    _sparse: cython.float[::1]
    #: For each category, the place of its shared row, or 0 if it has none yet.
    _shared: cython.int[::1]
    _rows_written: longlong
    _dense_written: longlong
    _sparse_written: longlong

    def __init__(
        self, height: longlong, entries: longlong, factors: cython.const[double][:, :, ::1], plane: longlong
    ) -> None:
        self._factors, self._plane = factors, plane
        self._width = factors.shape[1]
        self._blocks = (self._width + 3) // 4
        if 8 * entries + 16 * self._blocks >= 2**31 or self._width >= 2**24:
            raise MemoryError("a table of votes has too many entries")
        self._places = np.zeros(height + 1, np.int32)
        # These have room for any table. Memory that is never written costs nothing.
        dense = np.zeros(8 * entries + 16 * self._blocks + 16, np.float32)
        # Starting on a 64-byte boundary makes each block one cache line.
        bytes_to_boundary = -dense.ctypes.data % 64
        self._dense = dense[bytes_to_boundary // dense.itemsize :]
        self._sparse = np.empty(1 + 6 * entries + 32, np.float32)
        self._shared = np.zeros(self._width, np.int32)
        self._rows_written, self._dense_written, self._sparse_written = 0, 16 * self._blocks, 1

    def append(
        self,
        starts: cython.const[longlong][::1],
        columns: cython.const[cython.int][::1],
        documents: cython.const[double][::1],
        terms: cython.const[double][:, ::1],
    ) -> None:
        """Add the next rows, from their counts as compressed sparse rows and the terms of their entries."""
        row: longlong
        with cython.nogil:
            for row in range(len(starts) - 1):
                first: longlong = starts[row]
                length: longlong = starts[row + 1] - first
                place: cython.int = 0
                if length >= 2 * self._blocks:
                    place = ~self._write_dense(first, length, columns, terms)
                elif length == 1 and documents[first] == 1:
                    if not self._shared[columns[first]]:
                        self._shared[columns[first]] = self._write_sparse(first, length, columns, terms)
                    place = self._shared[columns[first]]
                elif length:
                    place = self._write_sparse(first, length, columns, terms)
                self._rows_written += 1
                self._places[self._rows_written] = place

    def in_category(self, matches, category: longlong) -> np.ndarray:
        """Return the four terms that each pair's row has in one category, or zeros if it has none."""
        rows: cython.const[cython.int][::1] = matches.rows
        found_array = np.zeros((len(rows), 4))
        found: double[:, ::1] = found_array
        pair: longlong
        entry: longlong
        term: longlong
        for pair in range(len(rows)):
            place: longlong = self._places[rows[pair] + 1]
            if place < 0:
                for term in range(4):
                    found[pair, term] = self._dense[~place + _dense_offset(category, term)]
            elif place > 0:
                for entry in range(cython.cast(longlong, self._sparse[place])):
                    if self._sparse[place + 1 + 5 * entry] == category:
                        for term in range(4):
                            found[pair, term] = self._sparse[place + 2 + 5 * entry + term]
        return found_array

    def add_votes(
        self,
        matches,
        lengths: cython.const[longlong][::1],
        planes: double[:, :, ::1],
    ) -> None:
        """Add the votes of each text's n-grams to its running sums.

        Args:
            matches: The texts' `Matches` with the rows that were appended.
            lengths: The number of characters in each text.
            planes: The running sums, indexed by text, plane and category. The first are the base scores.
        """
        distinct = matches.distinct
        rows: cython.const[cython.int][::1] = matches.rows
        starts: cython.const[longlong][::1] = distinct.starts
        firsts: cython.const[cython.int][::1] = distinct.firsts
        counts: cython.const[cython.int][::1] = distinct.counts
        token_starts: cython.const[longlong][::1] = distinct.stream.starts
        # A category has six sums, in blocks like a dense row's: its first vote and the rest, by horizon.
        sums: double[::1] = np.empty(24 * self._blocks)
        # The weight of the known n-grams at each horizon.
        known = cython.declare(double[3])
        dense = cython.declare(_Found[256])
        sparse = cython.declare(_Found[256])
        text: longlong
        pair: longlong
        with cython.nogil:
            for text in range(len(starts) - 1):
                sums[:] = 0
                known[0] = known[1] = known[2] = 0
                token_length: double = _token_length(
                    lengths[text], token_starts[text + 1] - token_starts[text]
                )
                first: longlong = starts[text]
                while first < starts[text + 1]:
                    dense_count: longlong = 0
                    sparse_count: longlong = 0
                    for pair in range(first, min(first + _GROUP, starts[text + 1])):
                        if pair + 4 * _AHEAD < len(rows):
                            prefetch(cython.address(self._places[rows[pair + 4 * _AHEAD] + 1]))
                        found: _Found = _Found(
                            place=self._places[rows[pair] + 1],
                            count=counts[pair],
                            position=(firsts[pair] - token_starts[text]) * token_length,
                        )
                        # The start of a sparse row arrives while the dense rows are being added.
                        prefetch(cython.address(self._sparse[max(found.place, 0)]))
                        # Writing to both lists spares a branch that could not be predicted.
                        dense[dense_count] = sparse[sparse_count] = found
                        dense_count += found.place < 0
                        sparse_count += found.place > 0
                    self._add_dense(dense, dense_count, sums, known)
                    self._add_sparse(sparse, sparse_count, sums, known)
                    first += _GROUP
                self._add_to_planes(sums, known, text, planes)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _write_dense(
        self,
        first: longlong,
        length: longlong,
        columns: cython.const[cython.int][::1],
        terms: cython.const[double][:, ::1],
    ) -> cython.int:
        """Write these entries as the next dense row, and return its place."""
        place: longlong = self._dense_written
        entry: longlong
        term: longlong
        for entry in range(first, first + length):
            for term in range(4):
                self._dense[place + _dense_offset(columns[entry], term)] = terms[entry, term]
        self._dense_written += 16 * self._blocks
        return place

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _write_sparse(
        self,
        first: longlong,
        length: longlong,
        columns: cython.const[cython.int][::1],
        terms: cython.const[double][:, ::1],
    ) -> cython.int:
        """Write these entries as the next sparse row, and return its place."""
        place: longlong = self._sparse_written
        self._sparse[place] = length
        entry: longlong
        term: longlong
        for entry in range(length):
            self._sparse[place + 1 + 5 * entry] = columns[first + entry]
            for term in range(4):
                self._sparse[place + 2 + 5 * entry + term] = terms[first + entry, term]
        self._sparse_written += 1 + 5 * length
        return place

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _add_dense(
        self,
        group: _Found[256],
        size: longlong,
        sums: double[::1],
        known: double[3],
    ) -> cython.void:
        """Add a group's dense rows to `sums`, four at a time, so that each sum is read and written less."""
        dense: cython.const[cython.float][::1] = self._dense
        rows = cython.declare(_Weighted[4])
        first: longlong = 0
        row: longlong
        block: longlong
        lane: longlong
        while first < size:
            for row in range(4):
                ahead: longlong = ~group[min(first + row + _AHEAD, size - 1)].place
                for block in range(self._blocks):
                    prefetch(cython.address(dense[ahead + 16 * block]))
                if first + row < size:
                    rows[row] = _weighted(group[first + row], known)
                else:  # The row of zeros fills up the last four.
                    rows[row] = _Weighted(place=~0, count=0, near=0, far=0)
            for block in range(self._blocks):
                for lane in range(4):
                    own: longlong = 24 * block + lane
                    whole_first: double = sums[own]
                    whole_rest: double = sums[own + 4]
                    near_first: double = sums[own + 8]
                    near_rest: double = sums[own + 12]
                    far_first: double = sums[own + 16]
                    far_rest: double = sums[own + 20]
                    for row in range(4):
                        place: longlong = ~rows[row].place + 16 * block + lane
                        counted: double = rows[row].count * dense[place]
                        whole_first += counted
                        whole_rest += dense[place + 4]
                        near_first += rows[row].near * counted
                        near_rest += rows[row].near * dense[place + 8]
                        far_first += rows[row].far * counted
                        far_rest += rows[row].far * dense[place + 12]
                    sums[own], sums[own + 4] = whole_first, whole_rest
                    sums[own + 8], sums[own + 12] = near_first, near_rest
                    sums[own + 16], sums[own + 20] = far_first, far_rest
            first += 4

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _add_sparse(
        self, group: _Found[256], size: longlong, sums: double[::1], known: double[3]
    ) -> cython.void:
        """Add a group's sparse rows to `sums`."""
        sparse: cython.const[cython.float][::1] = self._sparse
        member: longlong
        entry: longlong
        for member in range(size):
            ahead: longlong = group[min(member + _AHEAD, size - 1)].place
            prefetch(cython.address(sparse[ahead + 16]))
            prefetch(cython.address(sparse[ahead + 32]))
            row: _Weighted = _weighted(group[member], known)
            for entry in range(cython.cast(longlong, sparse[row.place])):
                place: longlong = row.place + 1 + 5 * entry
                own: longlong = _first_sum(cython.cast(longlong, sparse[place]))
                counted: double = row.count * sparse[place + 1]
                sums[own] += counted
                sums[own + 4] += sparse[place + 2]
                sums[own + 8] += row.near * counted
                sums[own + 12] += row.near * sparse[place + 3]
                sums[own + 16] += row.far * counted
                sums[own + 20] += row.far * sparse[place + 4]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _add_to_planes(
        self, sums: double[::1], known: double[3], text: longlong, planes: double[:, :, ::1]
    ) -> cython.void:
        """Add one text's sums to its planes, weighted by the factors."""
        horizon: longlong
        category: longlong
        for horizon in range(len(self._factors)):
            for category in range(self._width):
                place: longlong = _first_sum(category) + 8 * horizon
                planes[text, horizon, category] += self._factors[horizon, category, 0] * sums[place]
                planes[text, self._plane + horizon, category] += (
                    self._factors[horizon, category, 1] * sums[place]
                    + self._factors[horizon, category, 2] * known[horizon]
                    + sums[place + 4]
                )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _dense_offset(category: longlong, term: longlong) -> longlong:
    """Return where in a dense row one term of a category is."""
    return 16 * (category // 4) + 4 * term + category % 4


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _first_sum(category: longlong) -> longlong:
    """Return the place of the first of a category's six sums. The others follow, four places apart."""
    return 24 * (category // 4) + category % 4
