import csv
import io
import json
import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.helpers import COMMAND, EXAMPLES, contents, run, spawn, synthetic, write_jsonl

from ngstore import Document, Store
from ngstore.cli import text_table

HOSTILE = "=cmd()[bold]\x1b[2J\x9b\u202e"

PRINTING = [
    ["classify", "-t", f"{HOSTILE} violin"],
    ["explain", "-t", f"{HOSTILE} violin"],
    ["evaluate", "--folds", "2"],
    ["sweep", "profile:n=2..3", "--folds", "2"],
    ["tune", "--time", "0s"],
    ["profile", HOSTILE],
    ["profile", HOSTILE, "--distinctive"],
    ["profile", "--document", f"{HOSTILE}0"],
    ["sql", "select * from documents"],
    *(
        command.split()
        for command in ["report", "report --experiment 1", "compare 1 2", "runs", "audit", "info"]
    ),
    *(
        command.split()
        for command in ["history", "category list", "model list", "model prepare", "check", "export"]
    ),
    ["plugins", "check", "cosine"],
]


@pytest.fixture
def trained(tmp_path):
    hostile = [Document(f"{HOSTILE} violin {n}", (HOSTILE,), f"{HOSTILE}{n}") for n in range(4)]
    misfiled = Document(f"{HOSTILE} violin", ("food",), "misfiled")
    assert run("train", write_jsonl(tmp_path / "in.jsonl", [*synthetic(36), *hostile, misfiled])).code == 0


@pytest.mark.parametrize("kind", ["table", "json", "jsonl", "csv"])
def test_every_command_prints_every_format_and_text_stays_text(trained, kind):
    for command in PRINTING:
        code, out, err = run(*command, "--format", kind)
        assert (code, bool(out)) == (0, True), (command, err)
        if kind == "csv":
            rows = list(csv.reader(io.StringIO(out, newline="")))
            assert len(set(map(len, rows))) == 1, command
            assert not any(cell.startswith("=") for row in rows for cell in row), command
            continue
        assert not set(out + err) & set("\x1b\x9b\u202e"), command
        if kind != "table":
            assert all(json.loads(part) for part in ([out] if kind == "json" else out.splitlines())), command
    assert "=cmd()[bold]\\x1b[2J" in run("category", "list").out


def test_the_json_fields(trained):
    [row] = run("classify", "-t", "rocket", "--top", 2, "--format", "json").json
    assert (row["label"], row["labels"], row["revision"]) == ("space", ["space"], 1)
    assert [list(score) for score in row["scores"]] == [["label", "score", "confidence"]] * 2
    found = run("evaluate", "--format", "json").json
    assert found.keys() >= {"run", "model", "documents", "accuracy", "micro_f1", "macro_f1"}
    assert run("sql", "select 1 as one where 1 = 0", "--format", "json").json == []


def test_a_spreadsheet_comes_back_with_its_answers(trained, tmp_path):
    sheet = tmp_path / "sheet.csv"
    sheet.write_text(
        'Customer,Message,Label\n007,"rocket\nlaunch",a\nBo,,b\nBo,garlic soup,c\nBo,garlic soup,c\n'
    )
    assert run("classify", sheet, "--all-columns", "--output", sheet).code == 0
    with sheet.open(newline="") as file:
        assert [row[:4] for row in csv.reader(file)] == [
            ["Customer", "Message", "Label", "predicted_label"],
            ["007", "rocket\nlaunch", "a", "space"],
            ["Bo", "", "b", ""],
            *[["Bo", "garlic soup", "c", "food"]] * 2,
        ]
    run("train", sheet, "--db", tmp_path / "second.db")
    assert run("category", "list", "--db", tmp_path / "second.db", "--format", "csv").out.split()[1:] == [
        "a,1",
        "c,1",
    ]
    kept = run("classify", sheet, "--keep-column", "customer", "--format", "json").json[0]
    assert (kept["predicted_label"], "007" in kept.values(), "Message" in kept) == ("space", True, False)


def test_a_failure_leaves_the_output_file_as_it_was(trained, tmp_path):
    (target := tmp_path / "answers.csv").write_text("precious")
    assert run("classify", "-t", "x", "--model", "nope", "--output", target).code == 1
    assert target.read_text() == "precious"


def test_output_never_replaces_a_store(trained):
    assert "is a database" in run("export", os.environ["NGSTORE_DB"]).err
    assert run("check").code == 0


@pytest.mark.parametrize("command", ["classify", "evaluate", "train"])
def test_output_never_replaces_the_input(trained, tmp_path, command):
    path = tmp_path / "in.jsonl"
    before = path.read_text()
    assert "is an input" in run(command, path, "--output", path).err
    assert path.read_text() == before


def test_an_empty_input_has_the_usual_header_and_json_has_no_infinity(trained, tmp_path):
    (path := tmp_path / "empty.csv").write_text("text\n")
    usual = run("classify", "-t", "rocket", "--format", "csv").out.split()[0]
    assert run("classify", path, "--format", "csv").out.split() == [usual]
    assert run("sql", "select 1e999 as x", "--format", "jsonl").out == '{"x": null}\n'


def test_a_quote_that_would_swallow_rows_of_a_tsv(tmp_path):
    (path := tmp_path / "in.tsv").write_text(
        'id\ttext\tlabel\n1\t"Great\tpos\n2\tbad\tneg\n3\tit is 5"\tpos\n'
    )
    assert "line 2: a quote joins 3 lines" in run("train", path).err


def test_a_pipe_is_answered_line_by_line(trained):
    command = [*COMMAND, "classify", "-", "--format", "jsonl"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for line, label in [("rocket launch", "space"), ("", None), ("garlic soup", "food")]:
            print(line, file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["label"] == label
    assert process.returncode == 0


@pytest.mark.parametrize("arguments", [["export"], ["classify", "-t", "rocket"]])
def test_a_closed_pipe_ends_it_quietly(trained, arguments):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*COMMAND, *arguments], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


def on_a_terminal(*arguments, typed=b""):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        [*COMMAND, *arguments], stdin=theirs, stdout=theirs, stderr=theirs, env=environment
    ):
        os.close(theirs)
        os.write(ours, typed)
        shown = b""
        try:
            while part := os.read(ours, 4096):
                shown += part
        except OSError:  # how Linux says that the other side has closed
            pass
    os.close(ours)
    return shown.decode()


@pytest.mark.slow
def test_a_terminal_gets_progress_and_questions():
    assert "Counting" in on_a_terminal("train", EXAMPLES / "train.jsonl", "--source", "s")
    shrinking = "train", EXAMPLES / "new.csv", "--source", "s", "--sync"
    assert "add --yes" in run(*shrinking).err
    assert "Nothing was changed" in on_a_terminal(*shrinking, typed=b"\n")
    assert "240 removed" in on_a_terminal(*shrinking, typed=b"y\n")


def test_the_summary_names_what_it_left_out(tmp_path):
    rows = "text,label\nÇok güzel bir gün başlıyor şimdi ığdır'da,iyi\nno label,\n,empty\none,two,three\n"
    (path := tmp_path / "in.csv").write_bytes(rows.encode("utf-16"))
    assert "line 5" in run("train", path).err
    printed = run("train", path, "--skip-bad").out
    assert all(
        part in printed.lower()
        for part in ("1 added", "1 row with no label", "1 row with no text", "utf-16", "line 5")
    )


SHEET = "id,text\n1,rocket\n2,garlic soup\n3,goal\n"


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("s.csv", SHEET, "--least-confident 1"),
        ("s.csv", SHEET + "4,one,too many\n", "--skip-bad"),
        ("s.csv", "A title\n" + SHEET, ""),
        ("s.csv", SHEET, "--format table"),
        ("s.json", '{"next": 2, "rows": [{"text": "rocket"}]}', ""),
        ("s.txt", "rocket\n", ""),
    ],
)
def test_a_sheet_is_not_replaced_by_less_than_it_held(trained, tmp_path, name, content, options):
    (path := tmp_path / name).write_text(content)
    assert "is an input" in run("classify", path, "--all-columns", "-o", path, *options.split()).err
    assert path.read_text() == content


def test_an_input_is_spared_however_it_is_named(trained, tmp_path):
    (tmp_path / "mail").mkdir()
    (path := tmp_path / "mail" / "s.csv").write_text(SHEET)
    assert "is an input" in run("classify", path.parent, "-o", path).err
    with path.open() as file:
        assert "is an input" in spawn("classify", "-", "-o", path, stdin=file).err
    assert "is an input" in run("report", "--texts", path, "--html", path).err
    assert path.read_text() == SHEET


@pytest.mark.parametrize("piped", [False, True])
def test_answers_are_saved_though_nobody_reads_them(trained, tmp_path, piped):
    path = write_jsonl(tmp_path / "many.jsonl", synthetic(150))
    reading, writing = os.pipe()
    os.close(reading)
    command = [*COMMAND, "classify", "-" if piped else path, "--save", "--format", "jsonl"]
    assert subprocess.run(command, input=Path(path).read_bytes(), stdout=writing).returncode == 0
    os.close(writing)
    assert run("sql", "select count(distinct document) as n from predictions", "--format", "json").json == [
        {"n": 150}
    ]


@pytest.mark.parametrize("command", ["train -", "train - --skip-bad", "evaluate -", "relabel --file -"])
def test_no_bytes_at_all_is_an_error(trained, command):
    result = spawn(*command.split(), input="")
    assert (result.code, "stdin: it is empty" in result.err) == (1, True)


def test_a_header_alone_is_no_error(trained):
    assert "Still revision 1" in spawn("train", "-", input="id,text,label\n").out


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_leaves_no_partial_file(trained, tmp_path, stop):
    (folder := tmp_path / "out").mkdir()
    with subprocess.Popen(
        [*COMMAND, "classify", "-", "-o", folder / "a.csv"], stdin=subprocess.PIPE
    ) as process:
        process.stdin.write(b"rocket\n")
        process.stdin.flush()
        while not os.listdir(folder) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(stop)
        assert (process.wait(60), os.listdir(folder)) == (128 + stop, [])


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_a_workbook_or_parquet_file_holds_text_as_text_and_trains_an_equal_store(tmp_path, suffix):
    import pandas as pd

    texts = ["=1+1", "<r>x</r>", "http://example.com", "007", "a\0b\x1b _x0041_ 😀", " padded\n"]
    with Store() as store:
        store.train(
            [Document(text, ("[a]", "1.0")[: 1 + n % 2], f"0{n}", {"n": n}) for n, text in enumerate(texts)],
            yes=True,
        )
        path = tmp_path / f"all.{suffix}"
        assert run("export", path).code == 0
        with Store(tmp_path / "other.db") as other:
            other.train(path)
            assert contents(other) == contents(store)
    query = "select 1 as n, null as x, 0.5 as f union all select 2, 'late', 1"
    assert run("sql", query, "-o", path).code == 0
    frame = pd.read_excel(path, engine="openpyxl") if suffix == "xlsx" else pd.read_parquet(path)
    assert frame.fillna("").to_dict("list") == {"n": [1, 2], "x": ["", "late"], "f": [0.5, 1.0]}
    assert "name a file with --output" in run("info", "--format", suffix).err


def test_a_text_too_long_for_a_cell_is_not_cut_off(tmp_path):
    with Store() as store:
        store.train([("😀" * 17_000, "a")])
    assert "longer than the 32,767 characters" in run("export", tmp_path / "all.xlsx").err
    assert not (tmp_path / "all.xlsx").exists()


def test_columns_line_up_in_any_script():
    names = ["无法登录", "e\u0301te\u0301", "😀", "plain"]
    lines = list(text_table.lines([{"name": name, "n": 1} for name in names], ["name", "n"]))
    assert lines[2:] == ["无法登录  1", "e\u0301te\u0301       1", "😀        1", "plain     1"]


@pytest.mark.slow
def test_classifying_an_ascii_text_does_not_import_rich():
    run("train", EXAMPLES / "train.jsonl")
    script = (
        "import sys\nfrom ngstore.cli.main import main\n"
        "try: main(['classify', '-t', 'I was charged twice'])\nfinally: print(*sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert "billing" in printed
    assert "rich" not in printed
