"""The product as a user installs it, run outside the checkout."""

import json
import os
import re
import subprocess
from pathlib import Path

from tests.programs import need
from tests.support import ROOT, scene
from tests.testing.projects import run_vitest


def test_the_wheel_alone_runs_the_main_job(installed, tmp_path):
    def run(*command, **options):
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout

    python = installed
    home = Path(run(python, "-c", "import ancha; print(ancha.__path__[0])", cwd=tmp_path).strip())
    assert home.is_relative_to(python.parent.parent)
    env = os.environ | {"PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}"}
    for world in (home / "worlds").iterdir():
        assert not (world / ".ancha").exists()
        summary = json.loads(run(python.with_name("ancha"), "run", "-n", "1", "--json", cwd=world, env=env))[
            "summary"
        ]
        assert summary["passed"] == summary["tests"] > 0


def test_the_wheel_brings_the_vitest_helper(installed, folder, node, monkeypatch):
    need("npm")
    monkeypatch.setenv("PATH", f"{installed.parent}{os.pathsep}{os.environ['PATH']}")
    folder.write("package.json", "{}")
    folder.write(
        ".npmrc", "offline=true\nlegacy-peer-deps=true\naudit=false\ncache=.npm"
    )  # vitest is borrowed
    (command,) = re.findall(r"(?m)^npm install .*", (ROOT / "docs/testing.md").read_text())
    subprocess.run(command, shell=True, check=True, stdout=subprocess.DEVNULL)
    (source,) = json.loads(Path("package.json").read_text())["devDependencies"].values()
    assert re.fullmatch(r"file:[\w.-]+\.tgz", source)  # and no path of this machine's

    folder.write("scene.yaml", scene())
    folder.write(
        "a.test.mjs",
        f"""
        import {{ useWorld }} from '@ancha-labs/vitest'
        import {{ test }} from 'vitest'
        test('answers', async () => {{
          const world = await useWorld('scene.yaml')
          await world.start({{ agent: '{folder.agent("answer()")}' }})
          await world.waitUntilQuiet()
        }})
        """,
    )
    assert run_vitest(folder, node) == {"answers": ("passed", "")}
