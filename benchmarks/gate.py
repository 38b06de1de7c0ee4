"""Simulate good and bad imports into a store of banking77, and count those that the gate stops.

python benchmarks/gate.py CORPORA [--test-file] [--imports N] [--model SPEC]
python benchmarks/gate.py CORPORA --cost

The texts that are held out come from the training file, unless --test-file is given. For each import they are
halved at random several times. The gate sees one half, and the import's cost is measured on the other.
"""

import random
import shutil
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from measuring import parser_for, print_header, print_row

from ngstore import Reader, Store
from ngstore.api import Texts
from ngstore.evaluation.regression import Pair, Regression
from ngstore.models.parsing import parse
from ngstore.models.training import InMemory
from ngstore.prediction.predictor import Predictor

STORED, HELD_OUT, HALVINGS = 5000, 3000, 10
HARMFUL, HARMLESS = "costs 3 points or more", "adds rightly labelled rows"


def imported(number, stored, spare, rng):
    """Return the documents after an import. An even number adds good rows, and an odd one does damage."""
    if number % 2 == 0:
        return stored + rng.sample(spare, rng.choice([20, 100, 100, 500]))
    names = sorted({x.labels for x in stored})
    some = rng.sample(names, rng.randint(2, 8))
    kind = number // 2 % 4
    if kind == 0:  # New rows have random labels.
        return stored + [
            replace(x, labels=rng.choice(names)) for x in rng.sample(spare, rng.randint(500, 2000))
        ]
    if kind == 1:  # Some categories get each other's labels.
        moved = dict(zip(some, some[1:] + some[:1], strict=True))
        return [replace(x, labels=moved.get(x.labels, x.labels)) for x in stored]
    if kind == 2:  # A sync reads a file that was cut short.
        return rng.sample(stored, int(len(stored) * rng.uniform(0.3, 0.7)))
    share = rng.uniform(0.05, 0.3)  # Stored rows get random labels.
    return [replace(x, labels=rng.choice(names)) if rng.random() < share else x for x in stored]


def answers(model, documents, texts):
    predictor = Predictor.fit(model, InMemory.of(documents), confidence=False)
    decisions, names = predictor.decide(texts), predictor.data.categories
    return [
        {names[order[x]] for x in chosen}
        for order, chosen in zip(decisions.order, decisions.chosen, strict=True)
    ]


def simulate(training, test, spec, imports):
    """Yield, for each import, whether its rows are good, and the held-out texts' answers."""
    rng = random.Random(bool(test))
    training = rng.sample(training, len(training))
    stored, spare = training[:STORED], training[STORED:]
    if not test:
        test, spare = spare[:HELD_OUT], spare[HELD_OUT:]
    model, texts = parse(spec), Texts.of(test)
    before = answers(model, stored, texts)
    for number in range(imports):
        after = answers(model, imported(number, stored, spare, rng), texts)
        yield number % 2 == 0, list(map(Pair, ({*x.labels} for x in test), before, after))


def count_stops(trials):
    """Print the share of the trials that the gate stops, with a whole half to go by and with less."""
    rng, stops, imports = random.Random(0), defaultdict(list), defaultdict(set)
    for number, (is_good, pairs) in enumerate(trials):
        for _ in range(HALVINGS):
            rng.shuffle(pairs)
            half = len(pairs) // 2
            cost = sum((x.before == x.expected) - (x.after == x.expected) for x in pairs[half:]) / half
            if not is_good and cost < 0.03:
                continue
            for size in (half, 500, 200):
                found, row = Regression(pairs[:size]), (HARMLESS if is_good else HARMFUL, size)
                stops[row].append(bool(found.collapsed()) or any(x.fell_too_far for x in found.figures(None)))
                imports[row].add(number)
    print_header("the import", "test texts", "imports", "trials", "stopped")
    for row, stopped in sorted(stops.items()):
        print_row(*row, len(imports[row]), len(stopped), f"{sum(stopped) / len(stopped):.1%}")


def compare_costs(training, test):
    """Print the CPU time of a gated import of 100 rows, and of the same import between two evaluations."""
    random.Random(0).shuffle(training)
    rows = training[:100]
    ways = {
        "gated": lambda store: store.train(rows, test=test),
        "evaluate, train, evaluate": lambda store: (
            store.evaluate(test),
            store.train(rows),
            store.evaluate(test),
        ),
    }
    print_header("way", "CPU seconds")
    with tempfile.TemporaryDirectory() as folder:
        with Store(Path(folder, "store.db")) as store:
            store.train(training[100:])
            store.evaluate(test)
        for name, way in ways.items():
            with Store(shutil.copy(Path(folder, "store.db"), Path(folder, f"{name}.db"))) as store:
                started = time.process_time()
                way(store)
                print_row(name, f"{time.process_time() - started:.2f}")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--test-file", action="store_true")
    parser.add_argument("--cost", action="store_true")
    parser.add_argument("--imports", type=int, default=80)
    parser.add_argument("--model", default="stacked")
    arguments = parser.parse_args()
    training, test = (arguments.corpora / "banking77" / f"{part}.jsonl.gz" for part in ("train", "test"))
    if arguments.cost:
        compare_costs(list(Reader([training])), test)
    else:
        held_out = list(Reader([test])) if arguments.test_file else None
        count_stops(simulate(list(Reader([training])), held_out, arguments.model, arguments.imports))


if __name__ == "__main__":
    main()
