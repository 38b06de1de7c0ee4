"""Choose thresholds for a precision on a corpus's training file, and see what they do on its test file.

python benchmarks/policy.py CORPORA [--precision P]
"""

import tempfile
from collections import Counter
from pathlib import Path

from measuring import parser_for, print_header, print_row

from ngstore import Reader, Store


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--precision", type=float, default=0.95)
    arguments = parser.parse_args()
    wanted = arguments.precision
    print_header("corpus", "precision", "answered", "categories that fall short", "by over 5 points")
    for name in ("banking77", "tr-news8-short"):
        with tempfile.TemporaryDirectory() as folder, Store(Path(folder, "store.db")) as store:
            store.train(arguments.corpora / name / "train.jsonl.gz", document_profile_length=0)
            store.choose_thresholds(wanted)
            test = list(Reader([arguments.corpora / name / "test.jsonl.gz"]))
            answers = store.classify([document.text for document in test])
        given = Counter(answer.label for answer in answers if answer.label)
        right = Counter(
            x.label for x, document in zip(answers, test, strict=True) if x.label in document.labels
        )
        precisions = [right[label] / count for label, count in given.items()]
        print_row(
            name,
            f"{right.total() / given.total():.4f}",
            f"{given.total() / len(test):.1%}",
            f"{sum(x < wanted for x in precisions)} of {len(precisions)}",
            sum(x < wanted - 0.05 for x in precisions),
        )


if __name__ == "__main__":
    main()
