"""Third-party plugins, found through real entry points."""

import json
import os
import shutil

import pytest
from support.helpers import TOPICS, connected, contents, run, spawn, synthetic, write_jsonl

import ngstore
from ngstore import Store
from ngstore.errors import PluginError, SpecError
from ngstore.runtime import registry

MEASURE = "def overlap(c, scale: float = 1.0):\n    return -scale * len(c.document_ranks)\n"
UNIT = "def halves(text):\n    return [word[{part}] for word in text.split()]\n"


@pytest.fixture
def site(tmp_path):
    class Site:
        """A folder of installed packages, which commands run with `self.run` can see."""

        folder = tmp_path / "site"

        def install(self, package, source, group, name, version="1.0"):
            self.uninstall(package)
            (info := self.folder / f"{package}.dist-info").mkdir(parents=True)
            (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: {version}\n")
            (info / "entry_points.txt").write_text(f"[ngstore.{group}]\n{name} = {package}:{name}\n")
            (self.folder / f"{package}.py").write_text(source)

        def uninstall(self, package):
            shutil.rmtree(self.folder / f"{package}.dist-info", ignore_errors=True)

        def run(self, *arguments):
            return spawn(
                *arguments, env=os.environ | {"PYTHONPATH": str(self.folder), "PYTHONDONTWRITEBYTECODE": "1"}
            )

    return Site()


@pytest.fixture
def data(tmp_path):
    path = write_jsonl(tmp_path / "data.jsonl", synthetic(36))
    assert run("train", path).code == 0
    return path


def test_a_run_names_the_package_and_outlives_it(site, data):
    site.install("mine", MEASURE, "measures", "overlap", version="2.5")
    found = site.run("evaluate", data, "--model", "profile:measure=overlap,scale=2", "--format", "json").json
    assert (found["options"]["scale"], found["versions"]["measure overlap"]["version"]) == (2, "2.5")
    assert "measure=overlap" in run("report").out


@pytest.mark.slow
def test_a_broken_plugin_breaks_only_what_names_it(site, data):
    site.install("broken", "import a_missing_library", "measures", "overlap")
    site.install("first", UNIT.format(part=0), "units", "halves")
    site.install("second", UNIT.format(part=0), "units", "halves")
    errors = {
        row["name"]: row["error"] for row in site.run("plugins", "--format", "json").json if row["error"]
    }
    assert errors.keys() == {"overlap", "halves"}
    assert "a_missing_library" in errors["overlap"]
    assert "first and second" in errors["halves"]
    assert site.run("classify", "--text", "rocket", "--model", "profile").code == 0
    assert errors["overlap"] in site.run("classify", "--text", "x", "--model", "profile:measure=overlap").err


@pytest.mark.slow
def test_a_missing_unit_stops_updates_and_a_new_version_is_recounted(site, data, tmp_path):
    model = "weighted:unit=halves,words=1,chars=0"
    site.install("mine", UNIT.format(part=":2"), "units", "halves")
    assert site.run("model", "add", model, "--name", "halved").code == 0

    refusal = run("remove", "d0")
    assert (refusal.code, "'halves'" in refusal.err, "model remove halved" in refusal.err) == (1, True, True)
    assert run("classify", "--text", "rocket").code == 0

    site.install("mine", UNIT.format(part="-2:"), "units", "halves", version="1.1")
    assert (
        site.run("classify", "--text", "zzon zzit", "--model", "halved", "--format", "json").json[0]["label"]
        == "space"
    )
    assert "Recounting halves 1" in site.run("remove", "d0").err
    assert site.run("check").code == 0
    assert (run("model", "remove", "halved").code, run("remove", "d1").code) == (0, 0)


@pytest.mark.parametrize(
    ("source", "spec", "message"),
    [
        ("def f(c): return float('nan')", "profile:measure={}", "measure '.*:f' returned nan"),
        ("def f(c): return 1 / 0", "profile:measure={}", "measure '.*:f' failed with ZeroDivisionError"),
        (
            "def f(text): return [text[9]] if text else []",
            "knn:unit={}",
            "unit '.*:f' failed with IndexError",
        ),
        (
            "def f(level): return level.counts * 0, level.totals",
            "language-model:smoothing={}",
            "smoother '.*:f'",
        ),
        (
            "class f:\n def schemes(s): return []\n def fit(s, t): return s\n"
            " def score(s, texts): return [[float('nan')] * 3 for _ in texts]",
            "{}",
            "classifier '.*:f' returned a score that is NaN",
        ),
        (
            "from ngstore.api import Scores\n"
            "class f:\n def schemes(s): return []\n def fit(s, t): return s\n"
            " def score(s, texts): return Scores([[1, 2, 3] for _ in texts], coverage=[[1]])",
            "{}",
            "classifier '.*:f' returned coverage of shape",
        ),
    ],
)
def test_a_failing_plugin_is_named_and_the_store_is_unchanged(store, tmp_path, source, spec, message):
    store.train(synthetic(9))
    before = contents(store)
    (path := tmp_path / "idea.py").write_text(source)
    with pytest.raises(PluginError, match=message):
        store.evaluate([("rocket", "space")], model=spec.format(f"{path}:f"))
    assert (contents(store), store.runs()) == (before, [])


def test_an_edited_file_never_meets_a_stale_cache(store, tmp_path):
    store.train(synthetic(36, noise=0))
    path, labels = tmp_path / "idea.py", []
    for source in (MEASURE, MEASURE.replace("-", "+")):
        path.write_text(source)
        answer = store.classify(
            "we saw a rocket launch and the new moon orbit", model=f"profile:n=4,measure={path}:overlap"
        )
        labels.append((answer.label == "space", answer.confidence > 0.8))
    assert labels == [(True, True), (False, False)]


@registry.restored_afterwards()
def test_a_registered_function_carries_its_hash(store):
    store.train(synthetic(9))
    runs = []

    def overlap_times(sign):
        return lambda c: sign * len(c.document_ranks)

    for sign in (-1, 1):
        name = ngstore.register("measure", overlap_times(sign), "mine")
        runs.append(store.evaluate(synthetic(9), model=f"profile:measure={name}"))
    assert (runs[0].micro_f1, runs[1].micro_f1 < 0.5) == (1, True)
    assert runs[0].versions["measure mine"]["code"] != runs[1].versions["measure mine"]["code"]
    with pytest.raises(PluginError, match="already named"):
        ngstore.register("measure", len, "keselj")


def test_a_store_or_an_export_never_makes_ngstore_run_a_file(store, db, new_db, tmp_path):
    (path := tmp_path / "trap.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nf = str.split\n")
    named = f"profile:unit={path}:f"
    store.train(synthetic(9))
    with pytest.raises(SpecError, match="only installed plugins"):
        store.add_model(named)
    for tampering in (
        f"update _models set full_spec = '{named}'",
        f"update _models set full_spec = 'blend:models=({named})'",
        f"update _state set default_model = '{named}'",
        f"update _schemes set unit = '{path}:f'",
    ):
        with connected(db) as connection:
            connection.execute(tampering)
        assert run("classify", "--text", "rocket", "--db", db).code == 1
    for command in (["remove", "d0"], ["check"], ["tune"], ["profile", "food", "--distinctive"]):
        assert run(*command, "--db", db).code == 1
    with Store(new_db()) as twin:
        rows = list(store.export())
        assert named in json.dumps(rows)
        twin.train(rows)
    assert not (tmp_path / "ran").exists()


STOP_WORDS = """
from pathlib import Path

def content(text, *, stop: Path | None = None):
    return [word for word in text.split() if word not in (stop.read_text().split() if stop else ())]
"""


@pytest.mark.slow
def test_a_file_that_an_option_names_is_part_of_the_version(site, data, tmp_path):
    site.install("mine", STOP_WORDS, "units", "content")
    (words := tmp_path / "stop.txt").write_text("the")
    model = f"naive-bayes:unit=content,stop={words}"
    assert site.run("model", "use", model).code == 0
    before = site.run("sweep", model, data, "--format", "json").json

    words.write_text(" ".join(TOPICS.values()))
    after = site.run("sweep", model, data, "--format", "json").json
    kept = site.run("evaluate", data, "--format", "json").json
    assert kept["micro_f1"] == after["best"]["micro_f1"] < 0.8 < before["best"]["micro_f1"]
    assert "Recounting content 1" in site.run("remove", "d0").err
    assert site.run("check").code == 0
    words.unlink()
    assert "no such file" in site.run("classify", "--text", "rocket").err


def test_a_long_lived_store_notices_an_edit_to_a_measures_file(store, tmp_path):
    store.train(synthetic(9, noise=0))
    (plugin := tmp_path / "idea.py").write_text(
        "from pathlib import Path\n"
        "def f(c, sign: Path = Path()): return int(sign.read_text()) * len(c.document_ranks)"
    )
    found = []
    for sign in ("-1", "+1"):
        (tmp_path / "sign").write_text(sign)
        model = f"profile:n=4,measure={plugin}:f,sign={tmp_path / 'sign'}"
        found += [store.classify(synthetic(3, noise=0)[2], model=model).label == "space" for _ in range(2)]
    assert found == [True, True, False, False]


def test_a_plugins_traceback_is_shown_on_request(data, tmp_path, monkeypatch):
    (path := tmp_path / "idea.py").write_text("def f(c):\n    return 1 / 0\n")
    command = "classify", "-t", "rocket", "--model", f"profile:measure={path}:f"
    assert "Traceback" not in run(*command).err
    monkeypatch.setenv("NGSTORE_DEBUG", "1")
    assert 'idea.py", line 2, in f' in run(*command).err
