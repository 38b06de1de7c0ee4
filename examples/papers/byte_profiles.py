"""Graovac's experiments: the nearest byte n-gram profile, by n, the profile length L and the measure.

The script stores five experiments:
  n        every n and measure, at the L of the shortest category profile
  length   at the best n, every measure at multiples of that L, both below and above it
  padded   the lengths above that L again, with ngstore's padding
  rarity   at the best n, Graovac's method beside profiles that are weighted by rarity
  others   the best profile, an SVM, nearest neighbours and naive Bayes
"""

import argparse

import shared

from ngstore import Store

RULES = "unit=byte,decision=best"
MEASURES = "keselj|symmetric-difference|out-of-place"
MULTIPLES = (0.03, 0.1, 0.3, 0.6, 1, 1.2, 2)


def reproduce(store: Store, arguments: argparse.Namespace) -> None:
    """Run the five experiments, and print their tables."""
    shared.fill(store, shared.read([arguments.train], arguments.sample))
    test = shared.read([arguments.test], arguments.sample)
    print(f"{len(test):,} test documents.\n")

    by_n = store.sweep(f"profile:{RULES},pad=false,n={arguments.n},measure={MEASURES}", test, name="n")
    shared.show_grid("Experiment n: micro-F1", by_n.runs, "n", "measure", "micro_f1")
    shared.show_grid("Experiment n: macro-F1", by_n.runs, "n", "measure", "macro_f1")
    best = by_n.best
    n, shortest = best.options["n"], best.options["length"]
    print(f"Best: n={n}, L={shortest}, {best.options['measure']}: ", end="")
    print(f"micro-F1 {best.micro_f1:.4f}, macro-F1 {best.macro_f1:.4f}\n")

    lengths = [max(round(shortest * multiple), 1) for multiple in MULTIPLES]
    for name, pad, chosen, measures in (
        ("length", "false", lengths, MEASURES),
        ("padded", "true", [length for length in lengths if length > shortest], "keselj"),
    ):
        grid = f"profile:{RULES},pad={pad},n={n},length={'|'.join(map(str, chosen))},measure={measures}"
        runs = store.sweep(grid, test, name=name).runs
        shared.show_grid(f"Experiment {name}: micro-F1 at n={n}", runs, "length", "measure", "micro_f1")

    original = f"profile:{RULES},pad=false,n={n},measure={best.options['measure']}"
    grid = f"{original},length={lengths[1]}|{shortest},rarity=none|categories|documents"
    runs = store.sweep(grid, test, name="rarity").runs
    shared.show_grid(f"Experiment rarity: micro-F1 at n={n}", runs, "length", "rarity", "micro_f1")

    runs = store.sweep([original, "linear|knn|naive-bayes:decision=best"], test, name="others").runs
    p_values = ["", *(rival.adjusted_p_value for rival in store.compare_experiment("others").rivals)]
    shared.show(
        "Experiment others",
        ["classifier", "micro-F1", "macro-F1", "Holm's p, against the first"],
        ([run.classifier, run.micro_f1, run.macro_f1, p] for run, p in zip(runs, p_values, strict=True)),
    )


if __name__ == "__main__":
    parser = shared.parser(__doc__)
    parser.add_argument("train", help="labelled documents, in any format that ngstore reads")
    parser.add_argument("test")
    parser.add_argument("--n", default="3..10", help="as in a grid (default: %(default)s)")
    shared.start(reproduce, parser.parse_args())
