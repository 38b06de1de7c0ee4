"""A program that follows a release's docs keeps working, apart from the upgrade steps in CHANGELOG.md.

released/ holds each release's tutorial, and what that release printed for it (see released/record.py).
Today's output may have further fields. Any other difference must be listed here under its upgrade step.
"""

import json
from pathlib import Path

import pytest
from support.helpers import ROOT
from support.manual import code_blocks, run_successfully

RELEASED = Path(__file__).with_name("released")

# Each upgrade step is identified by a quotation from CHANGELOG.md.
DEFAULT_MODEL = "`--model weighted`"
BLEND_MEMBERS = "`blend:models=linear+weighted`"
CONFIDENCE = "`report --accuracy`"
INTERVALS = "jackknife"
POOLED_FOLDS = "`accuracy_mean`"
FULL_SPECS = "full spec of a `blend`"
NEW_SCORES = "`stacked` and `blend` give other scores"

METRICS = ["accuracy", "micro_f1", "macro_f1"]

#: The fields that differ from 0.2.0's in each command's output.
SINCE_0_2 = {
    NEW_SCORES: {
        "classify": ["confidence", "scores"],
        "explain": [
            "confidence",
            "score",
            "base",
            "runner_up_score",
            "runner_up_base",
            "contributions",
            "spans.weight",
        ],
        "evaluate": [*METRICS, "calibration_error"],
        "compare": [
            *(f"a.{name}" for name in METRICS),
            "a.calibration_error",
            "b.calibration_error",
            "categories",
            "figures",
            "flips",
        ],
        "report": ["calibration_error", "reliability", "coverage", "threshold", "mistakes.confidence"],
        "sql": ["micro_f1"],
    },
}

#: For each upgrade step, the fields that differ from 0.1.0's in each command's output. A listed field
#: includes those nested in it. These differ whether or not a user follows the steps.
ALWAYS_SINCE_0_1 = {
    CONFIDENCE: {
        "classify": ["confidence", "scores.confidence"],
        "explain": ["confidence"],
        "evaluate": ["calibration_error"],
        "compare": ["a.calibration_error", "b.calibration_error"],
        # Mistakes are listed in order of confidence.
        "report": ["calibration_error", "reliability", "coverage", "threshold", "mistakes"],
    },
    INTERVALS: {"compare": ["figures.low", "figures.high"], "report": ["headlines.low", "headlines.high"]},
    POOLED_FOLDS: {"sweep": [f"{run}.{name}" for run in ("runs", "best") for name in METRICS]},
    FULL_SPECS: {
        "sweep": [f"{run}.spec (gains document_length=same,rarity=none)" for run in ("runs", "best")],
    },
}

RUN = ["model", "spec", "classifier", "options", *METRICS]
BLEND_RUN = ["spec", "options.models", *METRICS]

#: These differ too if the commands are left as they were written, because they now get other models.
UNLESS_UPGRADED_FROM_0_1 = {
    DEFAULT_MODEL: {
        "info": ["default_model"],
        "classify": ["model", "scores.label", "scores.score"],
        "explain": [
            "model",
            "score",
            "base",
            "runner_up_score",
            "runner_up_base",
            "contributions",
            "spans.weight",
        ],
        "evaluate": RUN,
        "compare": [*(f"a.{name}" for name in RUN), "figures.a", "figures.difference", "categories", "flips"],
        "sql": ["model", "micro_f1"],
    },
    BLEND_MEMBERS: {
        "compare": [*(f"b.{name}" for name in BLEND_RUN), "figures.b"],
        "report": [*BLEND_RUN, "headlines.value", "categories", "confusions", "lengths.micro_f1"],
    },
}

#: A user who wants the models of 0.1.0 makes these edits, as DEFAULT_MODEL and BLEND_MEMBERS say.
EDITS_FROM_0_1 = {
    "train examples/support/train.jsonl": "train examples/support/train.jsonl --model weighted",
    "--model blend": "--model blend:models=linear+weighted",
}

#: The blend is then the old one, but it is written differently.
ONCE_UPGRADED_FROM_0_1 = {
    BLEND_MEMBERS: {"evaluate": ["model"], "compare": ["b.model"], "report": ["model"], "sql": ["model"]},
    FULL_SPECS: {
        "evaluate": ["spec (gains scale=true)"],
        "compare": ["b.spec (gains scale=true)"],
        "report": ["spec (gains scale=true)"],
    },
}


def differences(old, new, path):
    """Yield the dotted path of each field of `old` that has another value in `new`.

    A missing field and a change of type are marked, so that listing the plain path does not excuse them.
    """
    if type(old) is not type(new):
        yield f"{path} (has another type)"
    elif isinstance(old, dict):
        for key in old:
            if key in new:
                yield from differences(old[key], new[key], f"{path}.{key}")
            else:
                yield f"{path}.{key} (is missing)"
    elif isinstance(old, list):
        if len(old) != len(new):
            yield f"{path}.length"
        for old_item, new_item in zip(old, new, strict=False):
            yield from differences(old_item, new_item, path)
    elif isinstance(old, float):
        if new != pytest.approx(old, abs=1e-9):
            yield path
    elif old != new:
        yield path + (gained_options(old, new) if path.endswith(".spec") else "")


def gained_options(old_spec, new_spec):
    """Name the options that a spec has gained, or return "" if it has changed in any other way."""
    old, new = old_spec.split(","), new_spec.split(",")
    if [option for option in new if option in old] != old:
        return ""
    return f" (gains {','.join(option for option in new if option not in old)})"


def is_within(path, field):
    return path == field or path.startswith(f"{field}.")


@pytest.mark.slow
@pytest.mark.parametrize("tutorial", sorted(RELEASED.glob("*.md")), ids=lambda path: path.stem)
def test_a_released_tutorial_runs_as_it_was_written(tutorial, in_a_clone):
    for language, code in code_blocks(tutorial.read_text(encoding="utf-8")):
        if language == "python":
            exec(code, {})
        else:
            for line in code.splitlines():
                run_successfully(line)
    assert all(Path(name).stat().st_size for name in ("answered.csv", "review.csv", "report.html"))


@pytest.mark.parametrize(
    ("version", "edits", "expected"),
    [
        pytest.param("0.2.0", {}, [SINCE_0_2], id="0.2.0"),
        pytest.param("0.1.0", {}, [ALWAYS_SINCE_0_1, UNLESS_UPGRADED_FROM_0_1], id="0.1.0"),
        pytest.param(
            "0.1.0", EDITS_FROM_0_1, [ALWAYS_SINCE_0_1, ONCE_UPGRADED_FROM_0_1], id="0.1.0 upgraded"
        ),
    ],
)
@pytest.mark.slow
def test_output_differs_from_a_release_only_as_listed(version, edits, expected, in_a_clone):
    found = set()
    for row in (RELEASED / f"tutorial-{version}.jsonl").read_text(encoding="utf-8").splitlines():
        line, released_output = json.loads(row)
        for before, after in edits.items():
            line = line.replace(before, after)
        output = json.loads(run_successfully(f"{line} --format json").out or "null")
        found.update(differences(released_output, output, path=line.split()[1]))

    listed = {
        f"{command}.{field}"
        for steps in expected
        for commands in steps.values()
        for command, fields in commands.items()
        for field in fields
    }
    unlisted = [path for path in found if not any(is_within(path, field) for field in listed)]
    assert not unlisted, f"these differ from {version} with no upgrade step: {sorted(unlisted)}"
    stale = [field for field in listed if not any(is_within(path, field) for path in found)]
    assert not stale, f"these are listed but do not differ: {sorted(stale)}"


@pytest.mark.parametrize(
    "step", SINCE_0_2 | ALWAYS_SINCE_0_1 | UNLESS_UPGRADED_FROM_0_1 | ONCE_UPGRADED_FROM_0_1
)
def test_each_listed_difference_has_its_step_in_the_changelog(step):
    assert step in " ".join((ROOT / "CHANGELOG.md").read_text(encoding="utf-8").split())


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({"score": 0.5}, {"score": 0.5, "added": 1}, []),
        ([{"score": 0.5}], [{"score": 0.500001}], ["out.score"]),
        ({"score": 0.5}, {}, ["out.score (is missing)"]),
        ({"score": 0.5}, {"score": None}, ["out.score (has another type)"]),
        (["a"], ["a", "b"], ["out.length"]),
        ({"spec": "knn:k=1"}, {"spec": "knn:k=1,n=2"}, ["out.spec (gains n=2)"]),
        ({"spec": "knn:k=1"}, {"spec": "knn:k=3,n=2"}, ["out.spec"]),
    ],
)
def test_the_comparison_notices_every_change_but_a_new_field(old, new, expected):
    assert list(differences(old, new, "out")) == expected
