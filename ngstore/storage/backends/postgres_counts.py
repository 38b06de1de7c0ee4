"""Bulk writes of counts to Postgres. In every function, `raw` is the psycopg connection."""

from dataclasses import replace
from typing import Any

import numpy as np

from ngstore.ngrams.arrays import Ints
from ngstore.ngrams.sparse import Counts
from ngstore.storage.backends.base import COUNTS, Extent
from ngstore.storage.backends.lines import entry_batches

_NGRAMS_PER_SLAB = 50_000
_COPY_ESCAPES = {b"\\": rb"\\", b"\t": rb"\t", b"\n": rb"\n", b"\r": rb"\r"}

_MERGE = f"""
    INSERT INTO {COUNTS} SELECT %s, * FROM unnest(%s::text[], %s::int[], %s::bigint[], %s::int[])
    ON CONFLICT (scheme, ngram, category) DO UPDATE
    SET count = _counts.count + excluded.count, documents = _counts.documents + excluded.documents"""
_DELETE_EMPTY = "DELETE FROM _counts WHERE scheme = %s AND documents = 0 AND ngram = ANY(%s::text[])"
_DELETE_RETURNING = """
    WITH deleted AS (
        DELETE FROM _counts AS c
        USING unnest(%s::text[], %s::int[]) WITH ORDINALITY AS wanted (ngram, category, place)
        WHERE c.scheme = %s AND c.ngram BETWEEN %s AND %s
          AND c.ngram = wanted.ngram AND c.category = wanted.category
        RETURNING place, count, documents)
    SELECT string_agg(int8send(place - 1), ''), string_agg(int8send(count), ''),
           string_agg(int8send(documents), '')
    FROM deleted"""


def add(raw: Any, scheme: int, deltas: Counts, extent: Extent) -> None:
    """Add signed counts to a scheme's rows, by the method that is fastest for their extent.

    A small change is upserted, and a scheme's first counts are loaded with COPY. A large change deletes the
    rows that it affects and loads their new totals with COPY.
    """
    if extent == "small":
        for slab in deltas.slabs(_NGRAMS_PER_SLAB):
            _merge(raw, scheme, slab)
        return
    if extent == "large":
        # Deleting the affected rows in one scan and loading them again is much faster than an upsert.
        # The default `work_mem` would make each slab's join spill to disk.
        raw.execute("SET LOCAL enable_nestloop = off; SET LOCAL work_mem = '64MB'")
        deleted = np.hstack([_delete_returning(raw, scheme, slab) for slab in deltas.slabs(_NGRAMS_PER_SLAB)])
        raw.execute("SET LOCAL enable_nestloop = DEFAULT; SET LOCAL work_mem = DEFAULT")
        totals = replace(deltas, values=deltas.values + deleted[0], documents=deltas.documents + deleted[1])
        deltas = totals.keep(totals.documents != 0).compact()
    with raw.cursor().copy(f"COPY {COUNTS} FROM STDIN") as copy:
        for lines, rows, numbers in entry_batches(deltas, _for_copy):
            copy.write(lines.format(f"{scheme}\t%\t%\t%\t%\n", rows, *numbers)[0])


def _merge(raw: Any, scheme: int, slab: Counts) -> None:
    """Upsert a slab of signed counts, and delete the rows that reach zero."""
    ngrams = _quote_elements(slab.ngrams.spell())[slab.rows]
    numbers = map(_format_numbers, (slab.columns, slab.values, slab.documents))
    raw.execute(_MERGE, (scheme, *map(_array_literal, (ngrams, *numbers))))
    if len(lowered := ngrams[slab.documents < 0]):
        raw.execute(_DELETE_EMPTY, (scheme, _array_literal(lowered)), prepare=False)


def _delete_returning(raw: Any, scheme: int, slab: Counts) -> Ints:
    """Delete the stored rows for a slab's entries, and return what they held.

    The result has a row of counts and a row of document counts, with 0 where nothing was stored.
    """
    spelt = slab.ngrams.spell()
    wanted = _array_literal(_quote_elements(spelt)[slab.rows]), _array_literal(_format_numbers(slab.columns))
    packed = raw.execute(
        _DELETE_RETURNING, (*wanted, scheme, min(spelt), max(spelt)), binary=True, prepare=False
    )
    places, *found = (np.frombuffer(column or b"", ">i8") for column in packed.fetchone())
    deleted = np.zeros((2, len(slab.values)), np.int64)
    deleted[:, places] = found
    return deleted


def _for_copy(spellings: bytes) -> bytes:
    """Escape spellings for the text format of COPY."""
    for plain, escape in _COPY_ESCAPES.items():
        spellings = spellings.replace(plain, escape)
    return spellings


def _array_literal(elements: Any) -> str:
    """Join formatted elements into a Postgres array literal. The driver's own conversion is slower."""
    return "{" + ",".join(elements.tolist()) + "}"


def _quote_elements(spelt: list[str]) -> Any:
    """Quote and escape strings as elements of an array literal, in one pass over all of them."""
    escaped = "\0".join(spelt).replace("\\", r"\\").replace('"', r"\"")
    return np.array(f'"{escaped}"'.replace("\0", '"\0"').split("\0"), object)


def _format_numbers(numbers: Ints) -> Any:
    """Format numbers as an array of strings, formatting each distinct number only once."""
    distinct = np.unique(numbers)
    return np.array(list(map(str, distinct.tolist())), object)[distinct.searchsorted(numbers)]
