"""Damages a model file or a store's cache at random, keeps any checksum right, and then asks for answers.

    python tests/support/fuzzing.py PATH SEED ROUNDS

It prints how many rounds were answered and how many refused. It fails on anything but an answer or an
`NgstoreError`, and on an error that a kernel's bounds check caused. The last line of its standard error names
the round, and the damaged copy is left beside PATH.
"""

import faulthandler
import json
import random
import shutil
import sqlite3
import sys
import warnings
import zlib
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np

import ngstore
from ngstore.ngrams import matching
from ngstore.storage import packed_counts

TEXTS = ["the rocket goal is a recipe for orbit", "", "Привет 你好", "match bake moon " * 30]
ROWS = [{"text": text, "sender": "space@example.com"} for text in TEXTS]
INTEGERS = [0, 1, 2, 3, 7, 8, 127, 255, 256, 65_535, 0x110000, 2**31 - 1, 2**32 - 1, 2**63 - 1, -1, -8]
FLOATS = [0.0, -1.0, 0.5, 1e-320, 1e300, -1e300, np.nan, np.inf, -np.inf]
TYPES = ["|u1", "|i1", "<u2", "<u4", ">u4", "<i4", "<i8", "<u8", "<f4", "<f8", "|b1", "|S8", "|O", "int8"]
ODDITIES = [None, True, 1.5, "", "words", "bytes", "characters", [], {}, [[]], [0], 2**70]


def slots(node):
    """Yield each container in a JSON value with each of its keys. Of a lexicon, only a few words count."""
    for key in list(node) if isinstance(node, dict) else range(min(len(node), 12)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from slots(node[key])


def is_array(value):
    return isinstance(value, list) and list(map(type, value)) == [int, str, list]


def change_elements(generator, body, start, kind, shape):
    array = np.frombuffer(body, kind, int(np.prod(shape)), start)
    if not len(array):
        return
    first = generator.choice([0, len(array) - 1, generator.randrange(len(array))])
    run = slice(first, first + generator.choice([1, 1, 2, 10, len(array)]))
    values = FLOATS if array.dtype.kind == "f" else INTEGERS
    choices = [array[generator.randrange(len(array))], array[run][::-1].copy(), generator.choice(values)]
    array[run] = np.array(generator.choice(choices)).astype(array.dtype)


def change_description(generator, described, others):
    shape = described[2]
    match generator.randrange(5):
        case 0:
            described[0] += generator.choice([-8, -1, 1, 8, 64])
        case 1:
            described[1] = generator.choice(TYPES)
        case 2 if shape:
            axis = generator.randrange(len(shape))
            shape[axis] = generator.choice([0, 1, shape[axis] - 1, shape[axis] + 1, 2 * shape[axis], -1])
        case 3:
            described[2] = generator.choice([[], shape[::-1], [*shape, 1], shape[1:]])
        case _:
            described[:] = generator.choice(others)


def change_value(generator, header):
    node, key = generator.choice(list(slots(header)))
    match generator.randrange(4):
        case 0:
            del node[key]
        case 1:
            node[key] = node[generator.choice(list(node) if isinstance(node, dict) else range(len(node)))]
        case _ if type(node[key]) is int:
            node[key] = generator.choice([node[key] - 1, node[key] + 1, generator.choice(INTEGERS)])
        case _:
            node[key] = generator.choice([*ODDITIES, *TYPES[-4:]])


def damaged(generator, packed):
    """Return what `packing.pack` wrote, with one change to an array, to its description or to the header."""
    end = 8 + int.from_bytes(packed[:8], "little")
    header, body = json.loads(packed[8:end]), bytearray(packed[end:])
    arrays = [node[key] for node, key in slots(header) if is_array(node[key])]
    arrays += [x for state in header["states"] for x in state.values() if is_array(x)]
    match generator.randrange(3):
        case 0:
            change_elements(generator, body, *generator.choice(arrays))
        case 1:
            change_description(generator, generator.choice(arrays), arrays)
        case _:
            change_value(generator, header)
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    return len(text).to_bytes(8, "little") + text + body


def ask(model):
    model.classify(TEXTS[0])
    model.classify(ROWS)
    model.explain(ROWS[0])


def try_model_file(generator, path, copy):
    whole = path.read_bytes()
    content = whole[:16] + damaged(generator, whole[16:-4])
    copy.write_bytes(content + zlib.crc32(content).to_bytes(4, "little"))
    ask(ngstore.load(copy))


def try_store(generator, path, copy):
    shutil.copyfile(path, copy)
    with closing(sqlite3.connect(copy)) as connection, connection:
        rows = connection.execute("select fingerprint, arrays from _cache order by 1").fetchall()
        key, packed = generator.choice(rows)
        changed = damaged(generator, packed)
        connection.execute("update _cache set arrays = ? where fingerprint = ?", (changed, key))
    with ngstore.Store(copy) as store:
        ask(store)


def is_from_bounds_check(error):
    while error and "Out of bounds on buffer access" not in str(error):
        error = error.__cause__ or error.__context__
    return error is not None


def main(path, seed, rounds):
    faulthandler.enable()
    warnings.simplefilter("ignore")  # Arithmetic on wild numbers overflows.
    # A kernel that cannot raise an error reports it here.
    sys.unraisablehook = lambda unraisable: unraised.append(unraisable.exc_value)
    packed_counts.FEWEST_ROWS = 0
    unraised, outcomes = [], Counter()
    attempt = try_store if path.suffix == ".db" else try_model_file
    for number in range(rounds):
        print(f"round {number}", file=sys.stderr)
        generator = random.Random(f"{seed} {number}")
        # A small table would otherwise always be hashed whole, and never have its rows picked out.
        matching._CALL_COST = matching._NGRAM_COST = generator.choice([0, 10**9])
        try:
            attempt(generator, path, path.with_stem("damaged"))
            outcomes["answered"] += 1
        except ngstore.NgstoreError as error:
            if is_from_bounds_check(error):
                raise
            outcomes["refused"] += 1
        if unraised:
            raise unraised[0]
    print(json.dumps(outcomes))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
