"""A throwaway MariaDB from the installed binaries, on a free port of this machine."""

import getpass
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from support.postgres_server import PASSWORD, SEARCH_PATH, free_port


def binary():
    return shutil.which("mariadbd", path=SEARCH_PATH)


@contextmanager
def running():
    """Start a server, and yield the URL of a user who may do anything."""
    with tempfile.TemporaryDirectory(prefix="ngstore-mariadb-") as folder:
        port, socket, log = free_port(), Path(folder, "socket"), Path(folder, "log.err")
        settings = ["--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}"]
        settings += ["--innodb-log-file-size=4M", "--skip-name-resolve"]
        subprocess.run(["mariadb-install-db", *settings, "--skip-test-db"], check=True, capture_output=True)
        Path(folder, "init.sql").write_text(
            f"GRANT ALL ON *.* TO tester@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n"
        )
        settings += ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={socket}"]
        settings += [f"--init-file={folder}/init.sql", f"--log-error={log}"]
        with subprocess.Popen([binary(), *settings]) as server:
            try:
                while not (log.exists() and "ready for connections" in log.read_text()):
                    assert server.poll() is None, log.read_text()
                    time.sleep(0.05)
                yield f"mariadb+pymysql://tester:{PASSWORD}@127.0.0.1:{port}"
            finally:
                server.kill()
