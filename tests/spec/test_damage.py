"""Damaged files end in a clear error, and soon. A damaged log never ends in another verdict."""

import json
import re
import time
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ancha
from ancha.authoring.acme import world_text
from ancha.authoring.detect_code import Code
from ancha.explore.regrading import regrade
from ancha.kernel.log import LOG, UnreadableLog
from ancha.runner.seeding import plant
from ancha.spec.problems import AnchaError
from ancha.spec.project import Project
from ancha.spec.times import parse_duration, parse_timestamp
from ancha.workspace import archives
from tests.support import SCENE, load, scene

USERS = ", ".join(f"{{ ref: user{n}, name: user{n} }}" for n in range(1500))
STRANGERS = "".join(
    f"      - {{ channel: $support, user: $usr{n}, at: -5m, text: x }}\n" for n in range(1500)
)
DOUBLED = [f"{{ id: c{n}, all: &p{n} [{{ all: *p{n - 1} }}, {{ all: *p{n - 1} }}] }}" for n in range(1, 13)]


@pytest.mark.parametrize(
    "text",
    [
        scene().replace(SCENE, SCENE.replace("users: [", f"users: [{USERS}, ") + STRANGERS),
        scene("{ id: c0, all: &p0 [{ called: chat.delete }] }", *DOUBLED, "{ id: c0 }"),
        scene() + f"? {'k' * 10**5}\n: 1\n",
        scene("{ id: a, message: { text_contains: x } }").replace("[slack]", "[slak]"),
        "version: 2\nid: a\nworld: { tools: [stripe] }\nchecks: [{ id: a, message: { text_contains: x } }]",
    ],
    ids=["unknown refs", "aliased patterns", "a long key", "an unknown tool", "no messages"],
)
def test_an_error_is_short_and_quick(text):
    began = time.process_time()
    with pytest.raises(AnchaError) as error:
        load(text)
    assert all(one.line and one.hint and len(str(one)) < 1000 for one in error.value.problems)
    assert time.process_time() - began < 5


def test_a_seed_that_its_twin_refuses_is_pointed_at():
    text = re.sub(r"Clinics: \d", "Clinics: many", world_text(["notion"]))
    test, line = load(text), text.splitlines().index("  notion:") + 1
    with pytest.raises(AnchaError, match=rf"scene.yaml:{line}: seed.notion: Notion refuses"):
        plant(test.world, test.source, test.world_source)


@given(st.text("0123456789-+:. TZUCwdhms\N{MINUS SIGN}\n", max_size=26), st.sampled_from(["", "2026-10-26T"]))
def test_a_time_is_read_or_refused(text, day):
    for parse in (parse_duration, parse_timestamp):
        try:
            assert abs(parse(day + text)) < 2**63
        except ValueError as error:
            assert str(error).startswith(("is ", "has "))


@settings(max_examples=40)
@given(st.integers(0, 10**4), st.integers(0, 255), st.booleans())
def test_a_damaged_archive_is_refused_or_whole(place, byte, is_cut):
    archives.write(packed := BytesIO(), [("a.py", Path(__file__)), ("b", "a.py")])
    content = packed.getvalue()
    at = place % len(content)
    content = content[:at] + (b"" if is_cut else bytes([byte]) + content[at + 1 :])
    with TemporaryDirectory() as folder:
        try:
            archives.unpack(BytesIO(content), Path(folder, "new"), archives.Limits(10**6, 9), lambda *_: True)
        except AnchaError as error:
            assert error.problems[0].hint
        else:
            assert Path(folder, "new/b").read_bytes() == Path(__file__).read_bytes()


def test_a_manifest_that_cannot_be_read_is_named(tmp_path):
    (tmp_path / "package.json").write_text('{"name": "desk",}')
    (tmp_path / "pyproject.toml").write_bytes(b'[project]\rname = "desk"\r')
    (concern,) = Code.read(tmp_path).broken_manifests()
    assert concern.message.startswith("package.json was left out")


def test_a_damaged_run_is_not_graded_again(folder):
    from slack_sdk import WebClient

    def agent(env):
        WebClient(env["SLACK_BOT_TOKEN"], env["SLACK_API_URL"]).chat_postMessage(
            channel="#support", text="Hi"
        )

    file = folder.write("scene.yaml", scene("{ id: a, called: chat.postMessage }"))
    (attempt,) = ancha.run(file, agent=agent).attempts
    folder.write(file, scene("{ id: a, not_called: chat.postMessage }"))
    project, log = Project(folder.path, None), Path(attempt.dir, LOG)
    assert regrade(project, "latest").run.attempts[0].verdict == "fail"
    lines = log.read_bytes().splitlines(keepends=True)
    (seed,) = folder.path.glob(".ancha/seeds/*")
    for path, content in (
        (log, b"".join(line for line in lines if json.loads(line)["kind"] != "call")),
        (log, b"".join(lines[:2] + lines[1:])),
        (log, b"".join(lines)[:-9]),
        (log, b""),
        (log, b"".join(lines).replace(b'"path"', b'"patx"')),
        (log, b"".join(lines).replace(b"chat.postMessage", b"chat.postMessagf")),
        (seed, seed.read_bytes().replace(b"support", b"suppose")),
        (next(folder.path.glob(".ancha/runs/*/definitions/*/test.yaml")), b"id: ["),
    ):
        sound = path.read_bytes()
        path.write_bytes(content)
        with pytest.raises((AnchaError, UnreadableLog), match=r"\.ancha/"):
            regrade(project, "latest")
        path.write_bytes(sound)
    log.write_bytes(b"".join(lines).replace(b'"Hi"', b'"Ho"'))
    for derived in folder.path.glob(".ancha/events.duckdb"):
        derived.unlink()
    assert folder.json("sql", "FROM messages", code=2)["error"]["code"] == "damaged_results"
    next(folder.path.glob(".ancha/runs/*/run.json")).write_text("{")
    assert folder.json("explain", attempt.id, code=2)["error"]["code"] == "damaged_results"
