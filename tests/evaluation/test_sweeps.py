import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import create_engine
from support.helpers import run, synthetic

from ngstore import Document, Store
from ngstore.errors import SpecError
from ngstore.evaluation.trials import TrialRunner
from ngstore.models import training
from ngstore.report import files

GRID = "profile:n=2..3,length=20|auto,measure=keselj|out-of-place"
#: So that every candidate is tried, however slow the machine is.
ENDLESS = 1e9
TEST = synthetic(30, seed=1, noise=0.5)


@pytest.fixture
def trained(store):
    store.train(synthetic(45))
    return store


@pytest.mark.parametrize("test", [TEST, None])
def test_each_point_is_the_run_that_evaluate_gives(trained, test):
    experiment = trained.sweep(GRID, test)
    assert len(experiment.runs) == 8
    assert experiment.runs[1].point == {"n": "2", "length": "20", "measure": "out-of-place"}
    assert experiment.optimistic == bool(test)
    assert experiment.best.micro_f1 == max(run.micro_f1 for run in experiment.runs)
    for point in experiment.runs:
        alone = trained.evaluate(test, model=point.model)
        assert (alone.micro_f1, alone.options, alone.data) == (point.micro_f1, point.options, point.data)


def test_each_scheme_is_counted_once(trained, monkeypatch):
    counted, real = [], training.count_by_category

    def counting(examples, schemes, width):
        counted.extend(map(str, schemes))
        return real(examples, schemes, width)

    monkeypatch.setattr(training, "count_by_category", counting)
    trained.sweep("language-model:order=1..3,smoothing=laplace|absolute", folds=3)
    assert counted == [f"char {n} (boundaries)" for n in (1, 2, 3)]


def test_it_resumes_unless_the_data_has_changed(trained, monkeypatch):
    scored, real = [], TrialRunner.score

    def interrupted_once(runner, which):
        scored.append(which)
        if len(scored) == 4:
            raise KeyboardInterrupt
        return real(runner, which)

    monkeypatch.setattr(TrialRunner, "score", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        trained.sweep(GRID, TEST)
    assert len(trained.runs()) == 3
    resumed = trained.sweep(GRID, TEST)
    assert (resumed.id, len(resumed.runs), len(scored)) == (1, 8, 9)
    assert trained.sweep(GRID, TEST[1:]).id == 2
    trained.remove("d0")
    assert (trained.sweep(GRID, TEST).id, len(scored)) == (3, 25)


def test_an_edited_plugin_is_never_resumed(trained, tmp_path):
    path, found = tmp_path / "idea.py", []
    for sign in "-+":
        path.write_text(f"def overlap(c):\n    return {sign}len(c.document_ranks)\n")
        found.append(trained.sweep(f"profile:n=4..5,measure={path}:overlap", TEST).best.micro_f1)
    assert found[0] > 0.5 > found[1]


def test_a_mistake_in_the_last_point_is_told_before_any_work(trained):
    with pytest.raises(SpecError, match="no measure 'nope'"):
        trained.sweep("profile:measure=keselj|nope")
    assert trained.runs() == []


def test_a_learning_curve(trained):
    runs = trained.sweep("weighted", synthetic(45), fractions=[0.2, 0.6, 1]).runs
    assert [(run.point, run.seen_in_training) for run in runs] == [
        ({"fraction": "0.2"}, 9),
        ({"fraction": "0.6"}, 27),
        ({"fraction": "1"}, 45),
    ]


def test_tune_replaces_a_poor_model_on_thirty_documents(store):
    store.train(synthetic(30, noise=0), model="profile:n=1,length=2")
    tuning = store.tune(ENDLESS)
    assert (tuning.changed, tuning.gain > 0.3) == (True, True)
    assert store.classify("rocket").model == tuning.model != tuning.previous
    assert len(store.experiment(tuning.experiment).runs) > 10


def test_tune_keeps_the_model_when_a_lead_is_luck(store):
    generator = random.Random(0)
    store.train([Document(d.text, (generator.choice("ab"),), d.id) for d in synthetic(30)])
    tuning = store.tune(ENDLESS)
    assert (tuning.changed, tuning.gain > 0) == (False, True)
    assert [model.name for model in store.models()] == ["stacked"]


def test_two_equal_sweeps_at_once_store_each_point_once(trained):
    with ThreadPoolExecutor(2) as pool:
        assert [len(done.runs) for done in pool.map(trained.sweep, [GRID] * 2)] == [8, 8]


def test_an_engine_with_one_connection():
    with Store(create_engine("sqlite://")) as store:
        store.train(synthetic(12))
        assert len(store.sweep("profile:n=2..3").runs) == 2


@pytest.mark.parametrize(
    ("grid", "points"),
    [
        ("weighted|(knn:k=3)", [{"classifier": "weighted"}, {"classifier": "knn"}]),
        (
            ["weighted", "knn:k=1..5/4"],
            [{"classifier": "weighted"}, {"classifier": "knn", "k": "1"}, {"classifier": "knn", "k": "5"}],
        ),
        (
            "profile:n=3,measure=keselj|delta,features=10|30",
            [{"measure": "keselj"}, *({"measure": "delta", "features": x} for x in ("10", "30"))],
        ),
        ("profile|(profile:n=3):length=50", [{"n": "7"}, {"n": "3"}]),
        ("weighted:power=0.1..0.3/0.1", [{"power": x} for x in ("0.1", "0.2", "0.3")]),
    ],
)
def test_several_grids_steps_and_options_that_only_some_points_have(tmp_path, grid, points):
    with Store(tmp_path / "store.db") as store:
        store.train(synthetic(12))
        experiment = store.sweep(grid, folds=2)
    assert [run.point for run in experiment.runs] == points
    assert files.write_figures(experiment, tmp_path) and files.write_tables(experiment, tmp_path, "tex")


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ("weighted|knn:kk=1|2", "no option 'kk'"),
        ("knn:k=1..5/0", "needs a step"),
        ("weighted:power=0.1..1", "needs a step"),
    ],
)
def test_an_option_that_no_point_has_and_a_range_without_its_step_are_refused(tmp_path, grid, message):
    with Store(tmp_path / "store.db") as store, pytest.raises(SpecError, match=message):
        store.sweep(grid)


def test_the_user_chooses_a_figures_axis_and_series(store, db, tmp_path):
    store.train(synthetic(12))
    store.sweep("profile:n=2|3,length=20|40,measure=keselj|cosine", folds=2)
    command = "report", "--experiment", 1, "--db", db, "--figures", tmp_path / "figures"
    assert run(*command, "--axis", "measure", "--series", "length").code == 0
    drawn = {file.name: file.read_text() for file in (tmp_path / "figures").iterdir()}
    assert set(drawn) == {"micro-f1-by-measure.svg", "macro-f1-by-measure.svg"}
    assert all("best over n." in svg and ">length<" in svg for svg in drawn.values())
    assert "varies: n, length, measure" in run(*command, "--axis", "k").err
