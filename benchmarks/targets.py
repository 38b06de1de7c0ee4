"""Print each of ngstore's speed targets as a ratio within one run, and then each tool's accuracy.

    python benchmarks/targets.py CORPORA --peers-python PATH --baseline-python PATH

It needs the corpora 20ng, tr-ttc3600 and banking77. Times are wall seconds on one core, with the start of the
process, unless a row says otherwise. A ratio above 1 is in ngstore's favour. Each tool is trained once, when
a row first needs it. Rows that need a Python that is not given are left out.
"""

import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from measuring import (
    NGSTORE,
    PEERS,
    REPEATS,
    SVM,
    Usage,
    measure,
    ngstore_of,
    parser_for,
    print_header,
    print_row,
    read_rows,
    write_rows,
)
from side_by_side import ModelFile, Ngstore, Peer, micro_f1

HERE = Path(__file__).parent
NEWS, TURKISH = "20ng", "tr-ttc3600"
#: A batch that takes longer than this many seconds is timed once, since noise matters little to it.
LONG = 10


@dataclass
class Trial:
    """One tool on one corpus. Each measurement is made once, when it is first wanted."""

    tool: Peer
    corpus: Path
    #: For a model file, the trial of the store that it is exported from.
    store: "Trial | None" = None

    @cached_property
    def training(self) -> Usage:
        if not self.store:
            return self.tool.train(self.corpus / "train.jsonl.gz")
        export = "model", "export", self.tool.model, "--min-documents", 1
        return measure(*self.tool.command, *export, "--db", self.store.trained.model)

    @property
    def trained(self) -> Peer:
        assert self.training
        return self.tool

    @cached_property
    def batch(self) -> Usage:
        """Return the quickest of three runs on the test file. A store's first run fills its cache."""
        runs = [self.trained.classify(self.corpus / "test.jsonl.gz")]
        if runs[0].wall < LONG or isinstance(self.tool, Ngstore):
            runs += [self.tool.classify(self.corpus / "test.jsonl.gz") for _ in range(2)]
        return min(runs)

    @cached_property
    def cold(self) -> float:
        return min(self.trained.one() for _ in range(2 * REPEATS)).wall

    @cached_property
    def warm(self) -> float:
        return self.trained.warm()


@dataclass
class Run:
    """The tools and the trials that the rows of one run share."""

    corpora: Path
    folder: Path
    peers_python: str | None
    baseline_python: str | None
    trials: dict[tuple[str, str], Trial] = field(default_factory=dict)

    def trial(self, name: str, corpus: str = NEWS) -> Trial:
        if (name, corpus) not in self.trials:
            store = self.trial(name.replace("model file", "store"), corpus) if "model file" in name else None
            tool = self._tool(name, self.folder / f"{corpus} {name}")
            self.trials[name, corpus] = Trial(tool, self.corpora / corpus, store)
        return self.trials[name, corpus]

    def _tool(self, name: str, model: Path) -> Peer:
        return {
            "store": Ngstore(NGSTORE, model),
            "model file": ModelFile(NGSTORE, model),
            "baseline's store": Ngstore(ngstore_of(self.baseline_python), model),
            "baseline's model file": ModelFile(ngstore_of(self.baseline_python), model),
            "SVM word+char": Peer(SVM, model),
            "SVM word": Peer([*SVM, "--features", "word"], model),
            "fastText": Peer([self.peers_python, PEERS / "fasttext_peer.py"], model),
            "Vowpal Wabbit": Peer([self.peers_python, PEERS / "vowpal_wabbit.py"], model),
        }[name]

    def in_process(self, work: str, model: Path, cores: int = 1) -> list[float]:
        command = sys.executable, HERE / "in_process.py", work, model, self.corpora / NEWS / "test.jsonl.gz"
        return list(map(float, measure(*command, cores=cores).printed.split()))


def compare(work: str, ours: float, against: str, theirs: float, target: float | None = None) -> None:
    """Print a row with two measurements, and how many times smaller ours is."""
    verdict = ("", "") if target is None else (f"{target:g}x", "yes" if theirs / ours >= target else "no")
    print_row(work, f"{ours:.4g}", against, f"{theirs:.4g}", f"{theirs / ours:.2f}x", *verdict)


def batches(run: Run) -> None:
    rows = [
        (NEWS, "model file", "SVM word+char", 12),
        (NEWS, "store", "SVM word+char", 10),
        (TURKISH, "model file", "SVM word+char", 7),
    ]
    if run.peers_python:
        rows += [(NEWS, "model file", "fastText", 1.1), (NEWS, "model file", "Vowpal Wabbit", None)]
    for corpus, ours, peer, target in rows:
        seconds = [run.trial(name, corpus).batch.wall for name in (ours, peer)]
        compare(f"{corpus} test file, from the {ours}", seconds[0], peer, seconds[1], target)


def one_text(run: Run) -> None:
    for ours, target in (("model file", 10), ("store", 6)):
        times = [1000 * run.trial(name).warm for name in (ours, "SVM word")]
        compare(f"one text, warm, from the {ours} (ms)", times[0], "SVM word", times[1], target)
    for peer, target in (("fastText", 1), ("Vowpal Wabbit", None)) if run.peers_python else ():
        theirs = run.trial(peer).cold
        compare("one text, cold, from the model file", run.trial("model file").cold, peer, theirs, target)


def training(run: Run) -> None:
    for corpus, target in ((NEWS, 12), (TURKISH, 6)):
        seconds = [run.trial(name, corpus).training.wall for name in ("store", "SVM word+char")]
        compare(f"training {corpus}", seconds[0], "SVM word+char", seconds[1], target)


def updates(run: Run) -> None:
    """Add test documents to copies of the models, which the other rows therefore never see."""
    work = f"adding 10 documents to {NEWS} and the next answer, warm"
    (ours,) = run.in_process("update", shutil.copy(run.trial("store").trained.model, run.folder / "updated"))
    compare(work, ours, "retraining SVM word", run.trial("SVM word").training.wall, 15)
    if run.peers_python:
        peer = run.trial("Vowpal Wabbit").trained
        copy = Peer(peer.command, shutil.copy(peer.model, run.folder / "copy"))
        shutil.copy(f"{peer.model}.labels", f"{copy.model}.labels")
        ten = write_rows(run.folder / "ten.jsonl", read_rows(run.corpora / NEWS / "test.jsonl.gz")[:10])
        compare(work, ours, "Vowpal Wabbit's update of its file, cold", copy.update(ten).wall)


def threads(run: Run) -> None:
    one, two = run.in_process("threads", run.trial("model file").trained.model, cores=2)
    compare(f"{NEWS} test file, model loaded, two threads on two cores", two, "one thread", one, 1.7)


def memory(run: Run) -> None:
    if run.baseline_python:
        ours, old = (run.trial(name).batch.memory for name in ("model file", "baseline's model file"))
        work = f"peak MB, {NEWS} test file, from the model file"
        print_row(
            work, f"{ours:.0f}", "baseline", f"{old:.0f}", f"{old / ours:.2f}x", "300 MB",
            "yes" if ours <= 300 else "no",
        )  # fmt: skip


def classifiers(run: Run) -> None:
    def train_and_test(python: str, model: str) -> float:
        with tempfile.TemporaryDirectory(dir=run.folder) as folder:
            store, corpus = Ngstore(ngstore_of(python), Path(folder, "store")), run.corpora / TURKISH
            trained = measure(
                *store.command, "train", corpus / "train.jsonl.gz", "-m", model, "--db", store.model
            )
            return trained.wall + store.classify(corpus / "test.jsonl.gz").wall

    for model in ("profile:measure=keselj", "language-model") if run.baseline_python else ():
        ours, old = (train_and_test(python, model) for python in (sys.executable, run.baseline_python))
        compare(f"`{model}`, training and test of {TURKISH}", ours, "baseline", old, 3)


def page(run: Run) -> None:
    def median_delay(python: str) -> float:
        table = measure(python, HERE / "serving.py", run.corpora, "page", "--presses", 20, cores=2).printed
        return float(table.splitlines()[-1].split("|")[2].replace(",", "")) / 1000

    if run.baseline_python:
        work = "a label on the page, until the suggestions reflect it (two cores, with the browser)"
        compare(work, median_delay(sys.executable), "baseline", median_delay(run.baseline_python), 3)


def print_accuracy(run: Run) -> None:
    print_header("corpus", "tool", "micro-F1")
    for (name, corpus), trial in run.trials.items():
        if name != "baseline's store":
            test = read_rows(trial.corpus / "test.jsonl.gz")
            print_row(corpus, name, f"{micro_f1(trial.batch.printed, test):.4f}")


PARTS: dict[str, Callable[[Run], None]] = {
    part.__name__: part for part in (training, batches, one_text, updates, threads, memory, classifiers, page)
}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument(
        "--peers-python", metavar="PATH", help="the Python that has fastText and Vowpal Wabbit"
    )
    parser.add_argument("--baseline-python", metavar="PATH", help="the Python of an older ngstore")
    parser.add_argument("--only", action="append", choices=PARTS, help="only these rows; may be repeated")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        run = Run(arguments.corpora, Path(folder), arguments.peers_python, arguments.baseline_python)
        if run.baseline_python:
            # An editable install has no bytecode yet, which would slow each of its starts.
            compile_it = "import compileall, ngstore; compileall.compile_dir(ngstore.__path__[0], quiet=1)"
            measure(run.baseline_python, "-P", "-c", compile_it)
        print_header("work", "ngstore", "against", "its figure", "ratio", "target", "met")
        try:
            for name in arguments.only or PARTS:
                PARTS[name](run)
        except SystemExit:
            print_accuracy(run)  # The trainings took minutes, so one failed row must not waste them.
            raise
        print_accuracy(run)


if __name__ == "__main__":
    main()
