"""Replay the test files of the commit corpora, with and without their other columns.

    python benchmarks/streams.py CORPORA --corpus commits-scipy

Each store is trained on the training file. It then answers the test rows in order, and learns each step's
rows before the next. The rows' ids ascend with time, so they give the order where the store has no dates.
"""

import tempfile
from pathlib import Path

from measuring import parser_for, print_header, print_row, read_rows, write_rows

from ngstore import ReadOptions, Store

CORPORA = ["commits-scipy", "commits-sympy"]
COLUMNS = {
    "text": ReadOptions(),
    "text, author": ReadOptions(feature_columns=("author",)),
    "text, author, date": ReadOptions(feature_columns=("author",), time_column="date"),
}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--corpus", action="append", help="only this corpus; may be repeated")
    parser.add_argument("--model", default="stacked", help="a spec (default: stacked)")
    parser.add_argument("--replay", type=int, default=100, help="the rows in a step (default: 100)")
    arguments = parser.parse_args()

    print_header("corpus", "columns", "accuracy", "mean confidence", "calibration error")
    for name in arguments.corpus or CORPORA:
        corpus = arguments.corpora / name
        rows = sorted(read_rows(corpus / "test.jsonl.gz"), key=lambda row: (len(row["id"]), row["id"]))
        for columns, options in COLUMNS.items():
            with tempfile.TemporaryDirectory() as folder, Store(Path(folder, "store.db")) as store:
                store.train(corpus / "train.jsonl.gz", model=arguments.model, options=options)
                run = store.evaluate(write_rows(Path(folder, "test.jsonl"), rows), replay=arguments.replay)
            figures = run.accuracy, run.mean_confidence or 0, run.calibration_error or 0
            print_row(name, columns, *(f"{figure:.4f}" for figure in figures))


if __name__ == "__main__":
    main()
