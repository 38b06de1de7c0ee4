"""The example in each command's help succeeds, given a store and files like those that it names."""

import csv
import shlex
import shutil
import subprocess

import httpx
import pytest
from support.helpers import COMMAND, ROOT, run, synthetic
from support.manual import code_blocks, commands, run_successfully

from ngstore import Document, Store

OPTIONS = commands()

RUNS = [f"ngstore evaluate test.csv --model profile:n={n}" for n in (1, 2, 3, 4)]

#: These commands run first, to make the revisions, runs and models that an example refers to.
PREPARATION = {
    "undo": [f"ngstore relabel t{number:03} feedback" for number in range(1, 12)],
    "report": [f"{RUNS[0]} --name base"],
    "compare": [f"{RUNS[0]} --name base", f"{RUNS[1]} --name blended"],
    "runs": RUNS,
    "runs name": RUNS,
    "runs delete": RUNS,
    "runs confused": RUNS[:1],
    "inbox groups": ["ngstore inbox add unsorted.csv"],
    "inbox list": ["ngstore inbox add unsorted.csv"],
    "rule remove": ["ngstore rule add invoice billing"],
    "model remove": ["ngstore model add profile:n=5 --name bytes"],
}


def write_csv(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """Return a folder that has the stores and the files which the examples name."""
    folder = tmp_path_factory.mktemp("examples")
    names = {"sport": "billing", "food": "technical", "space": "account"}
    rows = [(f"t{n:03}", x.text, names[x.labels[0]]) for n, x in enumerate(synthetic(90))]
    for name, part in {"tickets.csv": rows[:70], "test.csv": rows[70:]}.items():
        write_csv(folder / name, ["id", "text", "label"], part)
    for name in ("new.csv", "unsorted.csv"):
        write_csv(folder / name, ["id", "text"], [row[:2] for row in rows[70:]])
    (folder / "erasure-requests.txt").write_text("t001\nnever-stored\n")
    _, dice = code_blocks((ROOT / "docs" / "plugins.md").read_text(encoding="utf-8"))[0]
    (folder / "dice.py").write_text(dice)
    with Store(folder / "ngstore.db") as store:
        store.train(
            [
                *(Document(text, (label,), id) for id, text, label in rows[:60]),
                Document("I was charged twice for one order", ("refunds",)),
                Document("The invoice names the wrong credit card", ("invoices",)),
                Document("Can I pay by credit card?", ("billing", "other")),
            ]
        )
    shutil.copy(folder / "ngstore.db", folder / "tickets.db")
    return folder


@pytest.fixture
def in_examples_folder(template, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(template, tmp_path / "examples"))
    monkeypatch.delenv("NGSTORE_DB")


def example_of(command):
    example = run(*command.split(), "--help").out.partition("Example:")[2].strip()
    assert f"{example} ".startswith(f"ngstore {command} ")
    return example


@pytest.mark.parametrize("command", OPTIONS)
def test_help_keeps_options_whole_in_a_narrow_terminal(command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "50")
    shown = run(*command.split(), "--help").out
    assert "<" not in shown
    assert all(option in shown for option in OPTIONS[command])
    assert example_of(command)


@pytest.mark.parametrize(
    "command", [*sorted(OPTIONS.keys() - {"serve", "tune"}), pytest.param("tune", marks=pytest.mark.slow)]
)
@pytest.mark.slow
def test_the_example_succeeds(command, in_examples_folder):
    for line in PREPARATION.get(command, []):
        run_successfully(line)
    run_successfully(example_of(command))


def test_the_example_of_serve_answers_a_request(in_examples_folder, monkeypatch):
    monkeypatch.setenv("NGSTORE_TOKEN", "a-long-token")
    # The example's port may be in use on this machine, so a later --port asks for a free one.
    command = [*COMMAND, *shlex.split(example_of("serve"))[1:], "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            reply = httpx.post(
                f"{server.stdout.readline().strip()}api/classify",
                json={"texts": ["I was charged twice"]},
                headers={"authorization": "Bearer a-long-token"},
                timeout=60,
                trust_env=False,
            )
        finally:
            server.terminate()
    assert reply.status_code == 200


@pytest.mark.parametrize(
    ("line", "code"), [("ngstore train absent.csv", 1), ("ngstore undo 99", 1), ("ngstore train --absent", 2)]
)
def test_an_example_that_fails_is_noticed(line, code, in_examples_folder):
    with pytest.raises(AssertionError, match=f"exits with {code}"):
        run_successfully(line)
