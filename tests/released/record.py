"""Record what a release prints for the commands of its tutorial, for test_released.py to compare with.

Copy the release's tutorial to tutorial-VERSION.md in this folder. Then run this script with the Python of
an environment in which that release is installed.
"""

import json
import re
import shlex
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

HERE = Path(__file__).resolve().parent

#: These fields describe the machine, the moment or the installed release, so they are not recorded.
UNREPEATABLE = {
    "created_at",
    "fit_seconds",
    "score_seconds",
    "bytes",
    "store",
    "source",
    "author",
    "versions",
}


def record(line, folder):
    """Run a command, and return the repeatable part of its JSON, or None if it prints nothing."""
    command = [sys.executable, "-m", *shlex.split(line), "--format", "json"]
    printed = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout
    return json.loads(
        printed or "null",
        object_hook=lambda fields: {k: v for k, v in fields.items() if k not in UNREPEATABLE},
    )


def main():
    tutorial = HERE / f"tutorial-{version('ngstore')}.md"
    blocks = re.findall(r"^```sh\n(.*?)^```", tutorial.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    # `tune` tries as many models as its time allows, so its result cannot be repeated.
    lines = [line for line in "".join(blocks).splitlines() if not line.startswith("ngstore tune")]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "examples").symlink_to(HERE.parents[1] / "examples")
        rows = [json.dumps([line, record(line, folder)], ensure_ascii=False) + "\n" for line in lines]
    tutorial.with_suffix(".jsonl").write_text("".join(rows), encoding="utf-8")


if __name__ == "__main__":
    main()
