"""What `model export --min-documents` saves, and what it costs in accuracy and calibration.

python benchmarks/pruning.py CORPORA --corpus 20ng
"""

import tempfile
from pathlib import Path

from measuring import corpus_names, parser_for, print_header, print_row, read_rows

import ngstore


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--corpus", action="append", help="only this corpus; may be repeated")
    arguments = parser.parse_args()
    print_header("corpus", "`--min-documents`", "n-grams", "MB", "accuracy", "mean confidence")
    for name in corpus_names(arguments.corpora, arguments.corpus):
        test = read_rows(arguments.corpora / name / "test.jsonl.gz")
        with tempfile.TemporaryDirectory() as folder, ngstore.Store(Path(folder, "store")) as store:
            store.train(arguments.corpora / name / "train.jsonl.gz")
            for fewest in (1, 2, 5):
                exported = store.export_model(Path(folder, "model"), min_documents=fewest)
                answers = ngstore.load(exported.path).classify(test)
                right = sum(x.label in row["labels"] for x, row in zip(answers, test, strict=True))
                confidence = sum(answer.confidence or 0 for answer in answers)
                figures = f"{exported.ngrams:,}", f"{exported.bytes / 1e6:.1f}"
                print_row(name, fewest, *figures, f"{right / len(test):.4f}", f"{confidence / len(test):.3f}")


if __name__ == "__main__":
    main()
