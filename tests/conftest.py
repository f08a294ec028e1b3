import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

import skybasket
from helpers import PAPER_LINES, ROOT, need, plain_duckdb, write_csv

os.environ.setdefault("SKYBASKET_CACHE_DIR", str(ROOT / ".pytest_cache" / "skybasket"))
os.environ |= {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "SE_AVOID_STATS": "true",
    "SE_OFFLINE": "true",
}
for name in ("SKYBASKET_DB", "SKYBASKET_DEBUG", "SKYBASKET_LOCK_TIMEOUT", "FORCE_COLOR"):
    os.environ.pop(name, None)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def connection():
    with plain_duckdb() as opened:
        yield opened


@pytest.fixture
def warehouse(connection):
    return skybasket.connect(connection)


@pytest.fixture
def on_disk():
    """The file that the CLI uses by default, holding the papers' example."""
    warehouse = skybasket.connect("warehouse.duckdb")
    warehouse.load(write_csv("paper.csv", PAPER_LINES))
    return warehouse


@pytest.fixture(scope="session")
def postgres():
    """The URL of a real PostgreSQL server on loopback, which lives as long as the tests."""
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=shutil.which("initdb"))
    need(initdb, "PostgreSQL's server programs")
    programs, password = Path(initdb).parent, "s3cret-pw"
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)

        def run(name, *arguments):
            command = [programs / name, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run(
            "initdb",
            "-U",
            "shop",
            "-A",
            "scram-sha-256",
            "--pwfile",
            "password",
            "-E",
            "UTF8",
            "--locale=C",
            "--no-sync",
        )
        run("pg_ctl", "start", "-w", "-l", "log", "-o", f"-p {port} -h 127.0.0.1 -k {folder} -F")
        try:
            yield f"postgresql+psycopg://shop:{password}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
