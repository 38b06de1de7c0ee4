"""Train a store on each corpus of a folder, and print what `evaluate` gives on its test file.

    python benchmarks/accuracy.py CORPORA --model blend --model 'profile:n=5..7' --corpus 20ng

Where a corpus has an oos.jsonl.gz of texts that belong to no category, it also prints how well
confidence tells the test texts from those.
"""

import tempfile
from pathlib import Path
from statistics import mean

from measuring import corpus_names, parser_for, print_header, print_row
from sklearn.metrics import roc_auc_score

from ngstore import Store
from ngstore.models import spec


def out_of_scope_auroc(store: Store, model: str, corpus: Path) -> str:
    """Return the AUROC of confidence for test texts against out-of-scope ones, or "" if there are none."""
    if not (corpus / "oos.jsonl.gz").exists():
        return ""
    inside, outside = (
        [answer.confidence or 0 for _, answer in store.classify_files(corpus / name, model=model)]
        for name in ("test.jsonl.gz", "oos.jsonl.gz")
    )
    return f"{roc_auc_score([1] * len(inside) + [0] * len(outside), inside + outside):.4f}"


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--corpus", action="append", help="only this corpus; may be repeated")
    parser.add_argument(
        "--model", action="append", help="a spec or a grid (default: stacked, weighted and blend)"
    )
    arguments = parser.parse_args()
    models = [
        point for grid in arguments.model or ["stacked", "weighted", "blend"] for point, _ in spec.grid(grid)
    ]

    print_header("corpus", "model", "micro-F1", "macro-F1", "calibration error", "out-of-scope AUROC")
    scores: dict[str, list[float]] = {model: [] for model in models}
    for name in corpus_names(arguments.corpora, arguments.corpus):
        corpus = arguments.corpora / name
        with tempfile.TemporaryDirectory() as folder, Store(Path(folder, "store.db")) as store:
            store.train(corpus / "train.jsonl.gz", model=models[0])
            for model in models:
                run = store.evaluate(corpus / "test.jsonl.gz", model=model)
                scores[model].append(run.micro_f1)
                figures = (f"{x:.4f}" for x in (run.micro_f1, run.macro_f1, run.calibration_error or 0))
                print_row(name, model, *figures, out_of_scope_auroc(store, model, corpus))
    for model in models:
        print_row("mean", model, f"{mean(scores[model]):.4f}", "", "", "")


if __name__ == "__main__":
    main()
