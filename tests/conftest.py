import json
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

import skybasket
from helpers import PAPER_LINES, ROOT, need, plain_duckdb, program, wait_until, write_csv
from servers import free_port, new_database, postgres_programs, running_postgres
from skybasket.engine.native import dispatch

os.environ.setdefault("SKYBASKET_CACHE_DIR", str(ROOT / ".pytest_cache" / "skybasket"))
os.environ |= {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "SE_AVOID_STATS": "true",
    "SE_OFFLINE": "true",
    "AWS_EC2_METADATA_DISABLED": "true",
}
for name in ("SKYBASKET_DB", "SKYBASKET_DEBUG", "SKYBASKET_LOCK_TIMEOUT", "FORCE_COLOR"):
    os.environ.pop(name, None)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def native_way_works():
    """njit gives the same answers, so it would hide a fault in the own compile step."""
    yield
    assert not dispatch._native_has_failed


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
def mariadb():
    """The URL of a real MariaDB server on loopback, with the awkward defaults of an old installation."""
    server = shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")
    need(server, "MariaDB's server")
    with tempfile.TemporaryDirectory() as folder:
        port, setup = free_port(), Path(folder, "setup.sql")
        setup.write_text("GRANT ALL ON *.* TO shop@'127.0.0.1' IDENTIFIED BY 's3cret-pw';\n")
        common = ["--no-defaults", f"--datadir={folder}/data", *["--user=root"] * (os.geteuid() == 0)]
        subprocess.run(["mariadb-install-db", *common, "--skip-test-db"], check=True, capture_output=True)
        options = [
            f"--port={port}", "--bind-address=127.0.0.1", "--skip-name-resolve", f"--socket={folder}/socket",
            f"--init-file={setup}", f"--log-error={folder}/log.err", "--default-storage-engine=MyISAM",
            "--character-set-server=latin1", "--sql-mode=ANSI_QUOTES",
        ]  # fmt: skip
        with subprocess.Popen([server, *common, *options], stderr=subprocess.DEVNULL) as process:
            try:
                log = Path(folder, "log.err")
                wait_until(lambda: log.exists() and "ready for connections" in log.read_text())
                yield f"mysql+pymysql://shop:s3cret-pw@127.0.0.1:{port}/mysql"
            finally:
                process.kill()


@pytest.fixture(scope="session")
def postgres():
    """The URL of a real PostgreSQL server on loopback, which lives as long as the tests."""
    need(postgres_programs(), "PostgreSQL's server programs")
    with running_postgres() as url:
        yield url


@pytest.fixture(params=["sqlite", "psycopg", "psycopg2", "mariadb"])
def url(request):
    return new_database(request, request.param)


@pytest.fixture(params=["psycopg", "psycopg2"])
def postgres_url(request):
    return new_database(request, request.param)


@pytest.fixture
def mariadb_url(request):
    return new_database(request, "mariadb")


@pytest.fixture(scope="session")
def seaweed():
    """AWS's variables for a real S3 server on loopback."""
    weed, keys = program("weed"), {"accessKey": "shop-key-id", "secretKey": "s3cret/s3+key"}
    with tempfile.TemporaryDirectory() as folder:
        identity = {"name": "shop", "credentials": [keys], "actions": ["Admin", "Read", "List", "Write"]}
        Path(folder, "s3.json").write_text(json.dumps({"identities": [identity]}))
        ports = {
            f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
        }
        options = [f"-{name}={port}" for name, port in ports.items()]
        options += ["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-dir=."]
        options += [
            "-master.telemetry=false",
            "-master.volumeSizeLimitMB=16",
            "-volume.max=30",
            "-volume.minFreeSpace=0",
        ]
        with subprocess.Popen([weed, "server", *options], cwd=folder, stderr=subprocess.DEVNULL) as process:
            try:
                wait_until(lambda: is_listening(ports["s3.port"]))
                yield {
                    "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
                    "AWS_ACCESS_KEY_ID": keys["accessKey"],
                    "AWS_SECRET_ACCESS_KEY": keys["secretKey"],
                }
            finally:
                process.kill()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
