"""A throwaway Postgres from the installed binaries, on a free port of this machine."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import make_url

PASSWORD = "s3cret-passw0rd"
SEARCH_PATH = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])


def binaries():
    """Return the folder that holds Postgres's programs, or None."""
    on_path = [Path(found).parent for found in [shutil.which("initdb")] if found]
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    return next((folder for folder in [*on_path, *debian] if (folder / "initdb").exists()), None)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(*settings):
    """Start a server and yield its URL."""
    with restartable(*settings) as (url, _):
        yield url


@contextmanager
def restartable(*settings):
    """Start a server, and yield its URL and a function whose `with` block runs while the server is stopped.

    Postgres refuses to run as root, so root runs it as `nobody`.
    """
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="ngstore-postgres-") as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            for path in (folder, f"{folder}/password"):
                shutil.chown(path, user)

        def run(program, *arguments):
            command = [binaries() / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        port = free_port()
        run(
            "initdb",
            "-U",
            "tester",
            "-A",
            "scram-sha-256",
            "--pwfile=password",
            "-E",
            "UTF8",
            "--no-locale",
            "-N",
        )
        options = [
            f"port={port}",
            "listen_addresses=127.0.0.1",
            f"unix_socket_directories={folder}",
            *settings,
        ]
        start = "pg_ctl", "start", "-l", "log", "-o", " ".join(f"-c {option}" for option in options)

        @contextmanager
        def stopped():
            run("pg_ctl", "stop", "-m", "fast")
            try:
                yield
            finally:
                run(*start)

        run(*start)
        try:
            yield f"postgresql://tester:{PASSWORD}@127.0.0.1:{port}/postgres", stopped
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@contextmanager
def pooled(url):
    """Start a PgBouncer in transaction mode, whose clients share one session of `url`, and yield its URL."""
    url, port = make_url(url), free_port()
    with tempfile.TemporaryDirectory(prefix="ngstore-pgbouncer-") as folder:
        os.chmod(folder, 0o755)
        Path(folder, "pgbouncer.ini").write_text(
            f"[databases]\n* = host={url.host} port={url.port} user={url.username} password={url.password}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n"
        )
        command = [shutil.which("pgbouncer", path=SEARCH_PATH), "--quiet", "pgbouncer.ini"]
        with subprocess.Popen(command, cwd=folder, user="nobody" if os.geteuid() == 0 else None) as pooler:
            try:
                while pooler.poll() is None and not _listens(port):
                    time.sleep(0.05)
                yield url.set(host="127.0.0.1", port=port).render_as_string(hide_password=False)
            finally:
                pooler.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
