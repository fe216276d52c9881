"""No twin, rule, person or check reads the machine's clock or draws unseeded chance."""

import ast
import re

import pytest

from ancha.twins.registry import KEYS
from tests.support import ROOT

OUTSIDE = re.compile(
    r"(time|random|secrets|numpy\.random)(\..*)?|os\.(urandom|getrandom|times)|uuid\.uuid[1467]|hash"
    r"|datetime\.(datetime|date)\.(now|utcnow|today)|email\.utils\.(make_msgid|localtime)|.*\.generate_private_key"
)
# These read the clock, or the machine's time zone, unless they are given so many arguments.
NEEDS = {"formatdate": 1, "astimezone": 1, "fromtimestamp": 2, "compress": 2}
ALLOWED = {
    ("kernel/chance.py", "random"),  # seeded
    ("kernel/digest.py", "os"),  # credentials, which the digest masks
    ("twins/github/app_keys.py", "cryptography"),  # credentials, which are never logged
    ("twins/kalshi/twin.py", "cryptography"),
}


def sources_in(text):
    nodes, names = list(ast.walk(ast.parse(text))), {}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            within = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names |= {alias.asname or alias.name: within + alias.name for alias in node.names}
    used = list(names.values())
    for node in nodes:
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name | ast.Attribute):
            first, _, rest = ast.unparse(node).partition(".")
            used += [f"{names[first]}.{rest}"] if first in names else []
        elif isinstance(node, ast.Call):
            name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
            used += [name] if name == "hash" else []
            is_bare = len(node.args) + len(node.keywords) < NEEDS.get(name, 0)
            if is_bare and (name != "compress" or "gzip" in ast.unparse(node.func)):
                yield name
            if name == "writestr" and "ZipInfo" not in ast.unparse(node.args[0]):
                yield name
    yield from (name.partition(".")[0] for name in used if OUTSIDE.fullmatch(name))


def test_a_world_takes_time_and_chance_only_from_its_kernel():
    package, layers = ROOT / "ancha", ("kernel", "twins", "rules", "people", "checks")
    files = [path for layer in layers for path in (package / layer).rglob("*.py")]
    assert {key.replace("-", "_") for key in KEYS} <= {path.parent.name for path in files}
    found = {(str(path.relative_to(package)), one) for path in files for one in sources_in(path.read_text())}
    assert found == ALLOWED


@pytest.mark.parametrize(
    "text",
    [
        "from time import monotonic",
        "from datetime import datetime as moment; clock = moment.now",
        "import datetime; datetime.datetime.today()",
        "from uuid import uuid4 as new",
        "import numpy as np; np.random.rand()",
        "hash(name)",
        "formatdate()",
        "moment.astimezone()",
        "gzip.compress(content)",
        "archive.writestr('a.txt', content)",
    ],
)
def test_other_spellings_are_seen(text):
    assert list(sources_in(text))
