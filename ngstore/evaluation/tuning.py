"""Searching for a better model than the present one, by cross-validation and within a time limit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from time import perf_counter

from ngstore.api import Example
from ngstore.evaluation import intervals
from ngstore.evaluation.outcomes import Conditions, summarise
from ngstore.evaluation.trials import Bench, Trial
from ngstore.models.model import Model
from ngstore.models.parsing import parse
from ngstore.models.training import InMemory, up_to
from ngstore.progress import task
from ngstore.storage.snapshot import Snapshot
from ngstore.storage.tables.runs import Evaluation, Run
from ngstore.workers import Workers

FOLDS = 5
#: The chance of changing the model when none is better. It is divided among the candidates.
FALSE_ALARM = 0.05

#: Each classifier is tried first. The options of the best are tried next, then those of the others.
CANDIDATES = {
    "weighted": [
        "weighted:chars=4",
        "weighted:chars=3,char_weight=1",
        "weighted:shrink=2",
        "weighted:power=0.5",
        "weighted:balance=0.25",
        "weighted:unit=prefix5",
    ],
    "blend": ["blend:weights=1+2", "blend:weights=2+1", "blend:models=linear+weighted+language-model"],
    "linear": ["linear:cost=0.3", "linear:cost=3"],
    "language-model": ["language-model:order=5,smoothing=kneser-ney", "language-model:unit=word,order=1"],
    "profile": ["profile:n=5,measure=out-of-place"],
    "knn": [],
}

# Enough documents to tell models apart, and few enough for several to be tried in the time.
_CHARACTERS_PER_SECOND = 20_000
_FEWEST_DOCUMENTS = 300


@dataclass(frozen=True)
class Tuning:
    #: The default model before and after.
    previous: str
    model: str
    changed: bool
    #: The best other model, its micro-F1 less the previous one's, and the 95% interval of that.
    challenger: str | None
    gain: float
    low: float
    high: float
    #: What an update costs now: the schemes to count, and the wait for the first answer after it.
    schemes: list[str]
    first_answer_seconds: float
    experiment: int
    #: The previous model's first.
    runs: list[Run]


@dataclass(frozen=True)
class Search:
    #: The present model's first.
    evaluations: list[Evaluation]
    challenger: Model | None = None
    gain: float = 0.0
    interval: tuple[float, float] = (0.0, 0.0)
    convincing: bool = False


def search(store: Snapshot, present: Model, seconds: float, seed: int, workers: Workers) -> Search:
    started = perf_counter()
    source = _sample(store, seconds)
    folds = max(min(FOLDS, len({example.text for example in source.examples()})), 2)
    bench = Bench(source, folds, seed, confidence=False)
    conditions = Conditions(
        store.revision, None, folds, seed, len(source.examples()) / store.census.documents
    )

    tried: dict[Model, Evaluation] = {}
    with task("Tuning", seconds) as advance:
        for model in _candidates(present, tried):
            began = perf_counter()
            parts = []
            bench.source.count(model.schemes())
            for part in workers.map(Bench.score, bench, [(split, Trial(model)) for split in bench.splits]):
                parts.append(part)
                if tried and perf_counter() > started + seconds:
                    break
            if len(parts) == folds:
                tried[model] = summarise(model, parts, conditions)
            advance(perf_counter() - began)
            if perf_counter() > started + seconds:
                break

    baseline, *rivals = tried
    if not rivals:
        return Search(list(tried.values()))
    best = max(rivals, key=lambda model: tried[model].run.micro_f1)
    before, after = (intervals.estimates(tried[model].outcomes)["micro_f1"] for model in (baseline, best))
    convincing = after.interval_of_gain(before, FALSE_ALARM / len(rivals))[0] > 0
    gain = after.value - before.value
    return Search(list(tried.values()), best, gain, after.interval_of_gain(before), convincing)


def _candidates(present: Model, tried: dict[Model, Evaluation]) -> Iterator[Model]:
    """Reads `tried` as it grows."""

    def untried(specs: Sequence[str]) -> Iterator[Model]:
        for spec in specs:
            decision = f"{',' if ':' in spec else ':'}decision={present.decision}"
            model = parse(spec + decision)
            if all(model.fingerprint != other.fingerprint for other in tried):
                yield model

    yield present
    yield from untried(list(CANDIDATES))
    best_first = sorted(tried, key=lambda model: -tried[model].run.micro_f1)
    for classifier in dict.fromkeys(model.name for model in best_first):
        yield from untried(CANDIDATES.get(classifier, []))


def _sample(store: Snapshot, seconds: float) -> InMemory:
    size = up_to(seconds * _CHARACTERS_PER_SECOND, fewest=_FEWEST_DOCUMENTS)
    examples = store.first(store.census.documents, size)
    present = sorted({label for example in examples for label in example.labels})
    column = {label: index for index, label in enumerate(present)}
    renumbered = [Example(e.id, e.text, tuple(column[label] for label in e.labels)) for e in examples]
    return InMemory([store.categories[label] for label in present], renumbered)
