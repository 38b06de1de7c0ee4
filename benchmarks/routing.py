"""Time `classify --save` on a Postgres table of banking77's texts, in full and with `--new`.

python benchmarks/routing.py CORPORA URL [--rows N]

It works in a schema of its own in the database at URL, and drops that afterwards.
"""

import resource
import subprocess
import sys
import time
import uuid
from itertools import cycle, islice

import psycopg
from measuring import parser_for, print_header, print_row

from ngstore import Reader, Store

NEW_ROWS = 100


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("url")
    parser.add_argument("--rows", type=int, default=100_000)
    arguments = parser.parse_args()
    corpus, schema = arguments.corpora / "banking77", f"routing_{uuid.uuid4().hex}"
    texts = cycle(document.text for document in Reader([corpus / "test.jsonl.gz"]))
    db, table = f"{arguments.url}?schema={schema}", f"{schema}.tickets"

    def add_rows(first: int, count: int) -> None:
        with connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for number, text in enumerate(islice(texts, count), first):
                copy.write_row((number, f"{text} (ticket {number})"))

    def timed(name: str, *options: str) -> None:
        command = [sys.executable, "-m", "ngstore", "classify", arguments.url, "--table", table, "--db", db]
        started, cpu = time.perf_counter(), _cpu_seconds()
        run = subprocess.run([*command, "--format", "jsonl", *options], capture_output=True, check=True)
        seconds = time.perf_counter() - started
        print_row(name, len(run.stdout.splitlines()), f"{seconds:.1f}", f"{_cpu_seconds() - cpu:.1f}")

    with psycopg.connect(arguments.url, autocommit=True) as connection, Store(db) as store:
        try:
            store.train(corpus / "train.jsonl.gz", document_profile_length=0)
            store.prepare()
            connection.execute(f"CREATE TABLE {table} (id integer PRIMARY KEY, text text)")
            add_rows(1, arguments.rows)
            print_header("pass", "rows answered", "seconds", "CPU seconds")
            timed("full", "--save")
            add_rows(arguments.rows + 1, NEW_ROWS)
            timed("--new", "--save", "--new")
            [size] = store.sql("SELECT avg(octet_length(reasons)) AS bytes FROM _predictions")
            print(f"An answer's reasons take {size['bytes']:.0f} bytes.")
        finally:
            connection.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE")


def _cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


if __name__ == "__main__":
    main()
