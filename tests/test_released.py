"""A program that follows a release's docs keeps working.

released/tutorial-0.1.0.md is that release's tutorial, and the JSON beside it is what it printed then,
less times, paths, intervals, and the commands whose results depend on the clock or on folds.
"""

import json
import re
import shlex
from pathlib import Path

import pytest
from support.helpers import ROOT, run

RELEASED = Path(__file__).with_name("released")

#: The members that `blend` had, and the options that full specs have gained.
NEW_IN_SPECS = r":models=linear\+weighted|,scale=true|,document_length=same,rarity=none"


def assert_holds(old, new, where):
    """Every field that was printed is still there, with its value."""
    if isinstance(old, dict):
        for key in old:
            assert_holds(old[key], new[key], f"{where}: {key}")
    elif isinstance(old, list):
        assert len(new) == len(old), where
        for pair in zip(old, new, strict=True):
            assert_holds(*pair, where)
    elif where.endswith(("confidence", "calibration_error")):
        assert type(new) is type(old), where  # confidence is calibrated otherwise now
    else:
        assert new == (pytest.approx(old, abs=1e-9) if isinstance(old, float) else old), where


def test_the_released_tutorial(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NGSTORE_DB")
    printed = json.loads((RELEASED / "tutorial-0.1.0.json").read_text(encoding="utf-8"))
    tutorial = (RELEASED / "tutorial-0.1.0.md").read_text(encoding="utf-8")
    for language, code in re.findall(r"^```(sh|python)\n(.*?)^```", tutorial, re.MULTILINE | re.DOTALL):
        for line in code.splitlines() if language == "sh" else ():
            # The changelog's steps for keeping that release's default model and its blend.
            line = line.replace("--model blend", "--model blend:models=linear+weighted")
            line += " --model weighted" * line.startswith("ngstore train")
            result = run(*shlex.split(line)[1:], "--format", "json")
            assert result.code == 0, (line, result.err)
            if (old := printed.pop(0)) is not None:
                assert_holds(old, json.loads(re.sub(NEW_IN_SPECS, "", result.out)), line)
        if language == "python":
            exec(code, {})
    assert printed == []
