"""Fixtures that several test files use. No test contacts anything but its own servers on loopback."""

import logging
import os
import re
import signal
import socketserver
import threading
from contextlib import closing, contextmanager, nullcontext
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pytest

import libmini
from lance_peer import Lance

pytest.register_assert_rewrite("exchange")

# A shell has its background jobs ignore Ctrl-C, which some tests send.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Set before the libraries that read them are imported.
for name in [name for name in os.environ if name.startswith(("AWS_", "RAY_"))]:
    del os.environ[name]
os.environ.update(
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    RAY_USAGE_STATS_ENABLED="0",  # also stops Ray Data from querying a Prometheus on this machine
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # on any system, this keeps Ray to the loopback address
)


SLOW_FIXTURES = re.compile(r"s3|ray_cluster|\w+_lance")  # the last: other releases of Lance


def pytest_ignore_collect(collection_path, config):
    """A file that is slow as a whole may import packages that a quick run has not installed."""
    if config.option.markexpr == "not slow" and collection_path.suffix == ".py":
        return (
            bool(re.search(r"^pytestmark = .*(slow|ray_cluster)", collection_path.read_text(), re.M)) or None
        )
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if any(map(SLOW_FIXTURES.fullmatch, item.fixturenames)):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def sample():
    """200,000 rows: sorted integers, nullable doubles, a category, a list and a struct."""
    rows, rng = 200_000, np.random.default_rng(0)
    offsets = np.concatenate([[0], np.cumsum(rng.integers(0, 4, rows))]).astype(np.int32)
    columns = {
        "id": np.arange(rows),
        "score": pa.array(rng.random(rows), mask=rng.random(rows) < 0.1),
        "kind": pa.array(["ant", "bee", "cricket"]).take(rng.integers(0, 3, rows)),
        "tags": pa.ListArray.from_arrays(offsets, rng.integers(0, 1000, offsets[-1]).astype(np.int32)),
        "point": pa.StructArray.from_arrays(
            [rng.integers(0, 99, rows), rng.integers(0, 99, rows)], ["x", "y"]
        ),
    }
    return pa.table(columns, metadata={"origin": "tests"})


@pytest.fixture(scope="session")
def sample_path(sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("sample") / "sample.lance"
    libmini.write(path, sample)
    return path


@pytest.fixture
def sample_file(sample_path):
    with libmini.open(sample_path) as file:
        yield file


@pytest.fixture(scope="session")
def damaged_bytes(sample_path):
    """The sample, with a byte changed in the column `score` at about row 190,000."""
    data = bytearray(sample_path.read_bytes())
    with libmini.open(sample_path) as file:
        start, stop = file.scan(["score"], start=190_000, stop=190_001).byte_ranges()[-1]
    data[(start + stop) // 2] ^= 0xFF
    return bytes(data)


@contextmanager
def serving(server):
    """Runs a server on a thread, and gives its URL."""
    thread = threading.Thread(target=server.serve_forever)
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.server_address[1]}"
    finally:
        server.shutdown()
        thread.join()
        server.server_close()


@pytest.fixture(scope="session")
def dead_end():
    """A proxy that forwards nothing: its URL, and the first line of each request that it got."""
    requests = []

    class Refuse(socketserver.StreamRequestHandler):
        def handle(self):
            requests.append(self.rfile.readline())

    with serving(socketserver.TCPServer(("127.0.0.1", 0), Refuse)) as url:
        yield url, requests


@pytest.fixture(scope="module")
def loopback_only(dead_end):
    """Should a newer Ray or S3 client ignore our settings, its HTTP requests stop here and fail the run."""
    url, requests = dead_end
    requests.clear()
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"http_proxy": url, "https_proxy": url, "no_proxy": "127.0.0.1"}.items():
            patch.setenv(name, value)
            patch.setenv(name.upper(), value)
        yield
    assert requests == []


@pytest.fixture(scope="session")
def lance():
    """The installed pylance."""
    with closing(Lance()) as peer:
        yield peer


def other_lance(variable, release):
    """A release of pylance in an environment of its own."""
    if not (python := os.environ.get(variable)):
        pytest.skip(f"{variable} does not name an interpreter that has pylance {release}")
    with closing(Lance(python)) as peer:
        yield peer


@pytest.fixture(scope="session")
def old_lance():
    yield from other_lance("MINI_OLD_LANCE_PYTHON", "0.38.3")


@pytest.fixture(scope="session")
def early_2_2_lance():
    """The last release that has all the known faults in reading format 2.2."""
    yield from other_lance("MINI_EARLY_2_2_LANCE_PYTHON", "6.1.0")


class S3(NamedTuple):
    endpoint: str
    requests: list  # (method, path, Range header) of each request so far


@pytest.fixture(scope="module")
def s3(loopback_only):
    """An S3 server on loopback, with the bucket `bucket`. It is also the default endpoint meanwhile."""
    import boto3
    from moto.moto_server.werkzeug_app import create_backend_app
    from s3fs import S3FileSystem
    from werkzeug.serving import make_server

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    app, requests, one_claim = create_backend_app("s3"), [], threading.Lock()

    def counting(environ, start_response):
        requests.append((environ["REQUEST_METHOD"], environ["PATH_INFO"], environ.get("HTTP_RANGE")))
        # S3 tests a write's condition and makes the write in one step; moto's threads take two.
        with one_claim if "HTTP_IF_NONE_MATCH" in environ else nullcontext():
            return app(environ, start_response)

    server = make_server("127.0.0.1", 0, counting, threaded=True)
    with serving(server) as endpoint, pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", endpoint)
        boto3.client("s3", endpoint_url=endpoint).create_bucket(Bucket="bucket")
        yield S3(endpoint, requests)
    S3FileSystem.clear_instance_cache()  # or the next module's "s3://" paths would come to this server


@pytest.fixture(scope="module")
def ray_cluster(tmp_path_factory, loopback_only):
    """A local Ray cluster."""
    import ray
    import ray.data

    # Even with usage statistics off, Ray asks the clouds' metadata services where it runs, unless it finds
    # this file in the home folder. Ray also keeps its token there, so a run's clusters share the folder.
    home = tmp_path_factory.getbasetemp() / "home"
    home.mkdir(exist_ok=True)
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        ray.init(
            address="local",
            num_cpus=2,
            num_gpus=0,
            resources={"TPU": 0},  # looking at a TPU also means asking a metadata service
            object_store_memory=256 << 20,
            include_dashboard=False,
            log_to_driver=False,
        )
        ray.data.DataContext.get_current().enable_progress_bars = False
        try:
            yield
        finally:
            ray.shutdown()
