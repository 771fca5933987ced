import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import matplotlib
import pytest
from hypothesis import settings

import contactlib as cl
from contactlib.cli.main import main
from contactlib.features.language_models import ESM_SMALL, language_model_folder

matplotlib.use("agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_make_parametrize_id(val, argname):
    """Bytes stay out of tests' names, which every process must agree on: an archive's hold the time."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session")
def data():
    """A path in CONTACTLIB_DATA. Tests download nothing but the small ESM-2."""

    def find(name):
        path = Path(os.environ.get("CONTACTLIB_DATA", ""), name)
        if "CONTACTLIB_DATA" not in os.environ or not path.exists():
            pytest.skip(f"{name} is not in CONTACTLIB_DATA")
        return path

    return find


@pytest.fixture(scope="session")
def small_esm():
    """The name of the small ESM-2, if it is to be had."""
    try:
        language_model_folder(ESM_SMALL)
    except cl.UnavailableError as error:
        pytest.skip(str(error))
    return ESM_SMALL


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("CONTACTLIB_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def small_chains():
    return [protein for protein in cl.packaged_proteins("validation") if protein.alignment.length <= 75]


@pytest.fixture(scope="session")
def protein(small_chains):
    """A small, held-out chain with helix, strand and a fair alignment."""
    mixed = [p for p in small_chains if min(map(p.secondary_structure.count, "HE")) >= 10 and "G" in p.alignment.query]
    return max(mixed, key=lambda p: cl.meff(p.alignment))


@pytest.fixture(scope="session")
def prediction(protein):
    return cl.predict(protein.alignment)


@pytest.fixture
def files(tmp_path, protein):
    """The protein as family.a3m and native.pdb, in the folder that is returned."""
    cl.write_alignment(protein.alignment, tmp_path / "family.a3m")
    cl.write_structure(protein.structure, tmp_path / "native.pdb")
    return tmp_path


@pytest.fixture
def write(tmp_path):
    def write_file(content, name="input"):
        (path := tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def shell(capsys):
    """Run the command line in this process: the status, standard output and standard error."""

    def run(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def serve():
    """Start a server on loopback that answers with reply(method, path, body, headers) -> (status, bytes)."""
    servers = []

    def start(reply):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, content = reply(self.command, self.path, body, self.headers)
                self.send_response(status)
                self.end_headers()
                self.wfile.write(content)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
