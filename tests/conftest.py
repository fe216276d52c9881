import gc
import os
import shutil
import subprocess
import sys
import sysconfig

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from tests.support import CONTRACTS, ROOT, Folder, Served

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
# Even with a seed it draws constants from our loaded modules, and earlier tests decide which those are.
assert callable(providers._get_local_constants)
providers._get_local_constants = providers.Constants

# No test may reach a vendor or a model with a real key, or go through a proxy.
for name in list(os.environ):
    if name.upper().endswith(("_API_KEY", "_PROXY")) or name.startswith("ANCHA_"):
        del os.environ[name]
os.environ["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
os.environ |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "AWS_EC2_METADATA_DISABLED": "true"}


def pytest_runtest_logstart():
    """Keep earlier tests' garbage out of this one, and the SDKs' objects out of its collections.

    Walking those would halt a world in this process for longer than its agent is waited for.
    """
    gc.collect()
    gc.freeze()


@pytest.fixture
def serve(tmp_path):
    """Call it with a world's YAML to get that world on loopback."""
    served = []

    def start(text, number=1):
        served.append(Served(text, tmp_path / f"world-{len(served)}", number))
        return served[-1]

    yield start
    for world in served:
        world.close()
        broken = [event.body for event in world.events("call") if event.body.get("trouble") == "broken"]
        assert not broken


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Folder(tmp_path)


@pytest.fixture(scope="session")
def contracts():
    if not CONTRACTS.is_dir():
        pytest.skip("the vendors' specs (../shared/contracts) are absent")
    return CONTRACTS


@pytest.fixture(scope="session")
def node():
    """The `node` program, for scripts in tests/node, where the vendors' JavaScript SDKs are installed."""
    if not (shutil.which("node") and (ROOT / "tests/node/node_modules").is_dir()):
        reason = "Node.js is missing, or `npm ci` has not run in tests/node"
        pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
    return shutil.which("node")


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The Python of a new virtual environment, in which Ancha is installed from its wheel."""

    def run(*words):
        subprocess.run([sys.executable, "-m", *words], check=True, cwd=ROOT, stdout=subprocess.DEVNULL)

    folder = tmp_path_factory.mktemp("installed")
    python = folder / "venv/bin/python"
    run("hatchling", "build", "--target", "wheel", "--directory", folder)
    run("venv", "--without-pip", folder / "venv")
    run("pip", "--python", python, "install", "--no-deps", "--no-index", *folder.glob("*.whl"))
    # The dependencies are borrowed, which does not read their .pth files and so not the checkout.
    (packages,) = (folder / "venv/lib").glob("python*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return python
