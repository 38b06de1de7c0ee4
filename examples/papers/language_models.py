"""Tantuğ's experiments: a language model per category, by unit, order and smoother, cross-validated.

The script stores an experiment for each unit, under the unit's name, and one named naive-bayes.
"""

import argparse

import shared

from ngstore import Store

UNITS = ["word", "root", "root-pos", *(f"prefix{size}" for size in range(3, 8)), "char"]
SMOOTHERS = "laplace|witten-bell|absolute|kneser-ney|good-turing"


def tokenisation(unit: str, language: str) -> str:
    """Return the spec options for a unit, with lower case and without punctuation."""
    if unit == "root-pos":
        return "unit=root-pos,punctuation=false"
    extra = {"root": f",language={language}", "char": ",edges=false"}.get(unit, "")
    return f"unit={unit},casing={'turkish' if language == 'tr' else 'fold'},punctuation=false{extra}"


def vocabulary_size(store: Store, unigrams: str) -> int:
    """Count the distinct tokens of a unigram model, which is added to the store only for that query."""
    query = r"""SELECT count(DISTINCT ngram) AS size FROM category_profiles
                WHERE unit <> 'byte' AND ngram NOT IN ('\<s>', '\</s>')"""
    kept = store.add_model(unigrams)
    try:
        return store.sql(query)[0]["size"]
    finally:
        store.remove_model(kept.name)


def reproduce(store: Store, arguments: argparse.Namespace) -> None:
    """Run an experiment for each unit, and print their tables."""
    shared.fill(store, shared.read(arguments.corpus, arguments.sample))
    baseline = f"naive-bayes:{tokenisation('word', arguments.language)},decision=best"
    best = {"naive-bayes": store.sweep(baseline, folds=arguments.folds, name="naive-bayes").best}
    sizes = {}
    for unit in arguments.units:
        tokens = tokenisation(unit, arguments.language)
        grid = (
            f"language-model:{tokens},decision=best,order={arguments.orders},smoothing={arguments.smoothers}"
        )
        runs = store.sweep(grid, folds=arguments.folds, name=unit).runs
        shared.show_grid(
            f"Experiment {unit}: macro-F1", runs, "order", "smoothing", "macro_f1_mean", "macro_f1_sd"
        )
        best[unit] = max(runs, key=lambda run: run.macro_f1_mean)
        sizes[unit] = f"{vocabulary_size(store, f'naive-bayes:{tokens}'):,}"

    shared.show(
        "The best of each unit",
        ["unit", "vocabulary", "run", "order", "smoothing", "macro-F1", "sd"],
        (
            [
                unit,
                sizes.get(unit, ""),
                r.id,
                r.options["order"],
                r.options["smoothing"],
                r.macro_f1_mean,
                r.macro_f1_sd,
            ]
            for unit, r in best.items()
        ),
    )
    bands = {unit: store.report(run.id).word_lengths for unit, run in best.items()}
    shared.show(
        "Their micro-F1 by the length of the document, with the deviation over the folds",
        ["words", "documents", *bands],
        (
            [
                f"{row[0].shortest:,} to {row[0].longest:,}",
                row[0].documents,
                *(f"{x.micro_f1:.4f} ± {x.deviation:.4f}" for x in row),
            ]
            for row in zip(*bands.values(), strict=True)
        ),
    )


if __name__ == "__main__":
    parser = shared.parser(__doc__)
    parser.add_argument("corpus", nargs="+", help="labelled documents, in any format that ngstore reads")
    parser.add_argument("--language", default="tr", help="for roots and lower case (default: %(default)s)")
    parser.add_argument("--folds", type=int, default=10)
    parser.add_argument("--units", nargs="+", default=UNITS, help=f"default: {' '.join(UNITS)}")
    parser.add_argument("--orders", default="1..5", help="as in a grid (default: %(default)s)")
    parser.add_argument("--smoothers", default=SMOOTHERS, help="as in a grid (default: %(default)s)")
    shared.start(reproduce, parser.parse_args())
