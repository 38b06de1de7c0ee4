"""The `ngstore` command."""

import gc
import io
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from itertools import chain

import click

from ngstore.cli import terminal
from ngstore.cli.help import TASKS, Group
from ngstore.cli.plumbing import subcommand
from ngstore.cli.wording import COMMAND_LINE
from ngstore.errors import ConfirmationError, NgstoreError
from ngstore.runtime.urls import hide_password

_COMMANDS = list(chain(*TASKS.values()))
_HELP = """Sort texts into categories, from n-gram profiles kept in SQLite or Postgres.

ngstore train tickets.csv && ngstore classify --text "Where is my parcel?"
"""


def application(commands: Sequence[str] = _COMMANDS) -> Group:
    """Build the Click application, importing the modules of only the given commands."""
    app = Group("ngstore", help=_HELP)
    click.version_option(package_name="ngstore", message="ngstore %(version)s", help="Show the version.")(app)
    for name in commands:
        module = import_module(f"ngstore.cli.commands.{name}")
        if hasattr(module, "app"):
            app.add_command(module.app)
        else:
            subcommand(app)(getattr(module, name))
    return app


def script() -> None:
    """Run `main` as the installed command, after tuning the process for a short run."""
    # The arrays are too small for BLAS's threads to help, and starting them slows every command.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A command creates little cyclic garbage, and collecting it slows the imports.
    gc.set_threshold(200_000)
    # By default these signals end the process at once, which would leave a partial file behind.
    for stop in (getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)):
        if signal.getsignal(stop) == signal.SIG_DFL:
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
    try:
        main()
    finally:
        gc.freeze()


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command. An expected failure is printed as one line, and exits with status 1."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    arguments = sys.argv[1:] if arguments is None else arguments
    # Building every command would take a fifth of a short command's running time.
    app = application(arguments[:1] if arguments and arguments[0] in _COMMANDS else _COMMANDS)
    try:
        with terminal.reporting():
            sys.exit(app(arguments, prog_name="ngstore", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except (KeyboardInterrupt, click.Abort):
        sys.exit(130)
    except ConfirmationError as error:
        _fail(f"{COMMAND_LINE.word(error.message)} Nothing was changed; add --yes to go on.")
    except (NgstoreError, OSError) as error:
        if os.environ.get("NGSTORE_DEBUG", "0") not in ("", "0"):
            traceback.print_exception(error)
        _fail(COMMAND_LINE.word(error.message) if isinstance(error, NgstoreError) else str(error))


def _fail(message: str) -> None:
    """Print an error message without any password that it holds, and exit with status 1."""
    terminal.say(f"Error: {hide_password(message)}")
    sys.exit(1)
