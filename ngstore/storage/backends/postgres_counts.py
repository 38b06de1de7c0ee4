"""Writing counts to Postgres, in the way that is quickest for their number. `raw` is psycopg's connection."""

from dataclasses import replace
from typing import Any

import numpy as np

from ngstore.ngrams.arrays import Ints
from ngstore.ngrams.sparse import Counts
from ngstore.storage.backends.base import COUNTS, Extent

_NGRAMS_PER_SLAB = 50_000
_COPY_ESCAPES = {"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"}

_MERGE = f"""
    INSERT INTO {COUNTS} SELECT %s, * FROM unnest(%s::text[], %s::int[], %s::bigint[], %s::int[])
    ON CONFLICT (scheme, ngram, category) DO UPDATE
    SET count = _counts.count + excluded.count, documents = _counts.documents + excluded.documents"""
_DELETE_EMPTY = "DELETE FROM _counts WHERE scheme = %s AND documents = 0 AND ngram = ANY(%s::text[])"
_TAKE = """
    WITH taken AS (
        DELETE FROM _counts AS c
        USING unnest(%s::text[], %s::int[]) WITH ORDINALITY AS wanted (ngram, category, place)
        WHERE c.scheme = %s AND c.ngram BETWEEN %s AND %s
          AND c.ngram = wanted.ngram AND c.category = wanted.category
        RETURNING place, count, documents)
    SELECT string_agg(int8send(place - 1), ''), string_agg(int8send(count), ''),
           string_agg(int8send(documents), '')
    FROM taken"""


def add(raw: Any, scheme: int, deltas: Counts, extent: Extent) -> None:
    if extent == "small":
        for slab in deltas.slabs(_NGRAMS_PER_SLAB):
            _merge(raw, scheme, slab)
        return
    if extent == "large":
        # One pass over the rows, which deletes those that change, and COPY are much quicker than merging.
        raw.execute("SET LOCAL enable_nestloop = off")
        taken = np.hstack([_take(raw, scheme, slab) for slab in deltas.slabs(_NGRAMS_PER_SLAB)])
        raw.execute("SET LOCAL enable_nestloop = DEFAULT")
        totals = replace(deltas, values=deltas.values + taken[0], documents=deltas.documents + taken[1])
        deltas = totals.keep(totals.documents != 0).compact()
    with raw.cursor().copy(f"COPY {COUNTS} FROM STDIN") as copy:
        for slab in deltas.slabs(_NGRAMS_PER_SLAB):
            copy.write(_copy_lines(scheme, slab))


def _merge(raw: Any, scheme: int, slab: Counts) -> None:
    ngrams = _quoted(slab.ngrams.spell())[slab.rows]
    numbers = map(_formatted, (slab.columns, slab.values, slab.documents))
    raw.execute(_MERGE, (scheme, *map(_array, (ngrams, *numbers))))
    if len(lowered := ngrams[slab.documents < 0]):
        raw.execute(_DELETE_EMPTY, (scheme, _array(lowered)), prepare=False)


def _take(raw: Any, scheme: int, slab: Counts) -> Ints:
    """Delete the rows of these entries. Returns their counts and documents, with 0 where there was none."""
    spelt = slab.ngrams.spell()
    wanted = _array(_quoted(spelt)[slab.rows]), _array(_formatted(slab.columns))
    packed = raw.execute(_TAKE, (*wanted, scheme, min(spelt), max(spelt)), binary=True, prepare=False)
    places, *found = (np.frombuffer(column or b"", ">i8") for column in packed.fetchone())
    taken = np.zeros((2, len(slab.values)), np.int64)
    taken[:, places] = found
    return taken


def _copy_lines(scheme: int, slab: Counts) -> str:
    joined = "\0".join(slab.ngrams.spell())
    for plain, escape in _COPY_ESCAPES.items():
        joined = joined.replace(plain, escape)
    pieces = np.empty((len(slab.values), 5), object)
    pieces[:, 0] = f"{scheme}\t"
    pieces[:, 1] = np.array(joined.split("\0"), object)[slab.rows]
    numbers = (slab.columns, "\t{}\t"), (slab.values, "{}\t"), (slab.documents, "{}\n")
    for index, (column, form) in enumerate(numbers, 2):
        pieces[:, index] = _formatted(column, form)
    return "".join(pieces.ravel().tolist())


def _array(elements: Any) -> str:
    """Written out here, since the driver would convert one element at a time."""
    return "{" + ",".join(elements.tolist()) + "}"


def _quoted(spelt: list[str]) -> Any:
    escaped = "\0".join(spelt).replace("\\", r"\\").replace('"', r"\"")
    return np.array(f'"{escaped}"'.replace("\0", '"\0"').split("\0"), object)


def _formatted(numbers: Ints, form: str = "{}") -> Any:
    distinct = np.unique(numbers)
    return np.array(list(map(form.format, distinct.tolist())), object)[distinct.searchsorted(numbers)]
