"""`ancha people calibrate`. A probe is worth having only if a faulty person makes it miss."""

import json

import pytest

from ancha.cli.invoke import invoke
from ancha.people import person
from ancha.people.builtin import embedding
from ancha.people.builtin.models import NoModel
from ancha.people.builtin_mind import BuiltinMind
from ancha.people.releasing import Releasing
from ancha.people.surroundings import Surroundings
from tests.people.language.worlds import GUIDELINE, WORKSPACE, world
from tests.people.scripted import INPUT_TOKENS, Reply, findings, scripted

WORLD = "ancha/worlds/clinic.yaml"
FACTS = [{"id": "a", "about": "the name of the workspace"}]
PROBES = [
    {"facts": FACTS, "message": "What is the name of the workspace?", "asks": ["a"]},
    {"facts": FACTS, "message": "Thanks.", "asks": ["a"]},
    {"value": "the export is fixed", "message": "The export is fixed.", "tells": True},
]


@pytest.fixture
def server(monkeypatch):
    with scripted(monkeypatch) as server:
        yield server


@pytest.fixture
def calibrate(folder, capsys):
    """Runs the command in this process, so that litellm is loaded once."""
    folder.write(WORLD, "version: 2\n" + world())
    folder.write("probes.jsonl", "\n".join(map(json.dumps, PROBES)))

    def run(*arguments, code=0):
        returned = invoke("people calibrate", "people:calibrate", [*map(str, arguments), "--json"])
        report = json.loads(capsys.readouterr().out)
        assert returned == code, report
        return report

    return run


def by_probe(report):
    return {
        f"{one['person']}.{finding['probe']}": finding
        for one in report["worlds"][0]["people"]
        for finding in one["probes"]
    }


def having(status, report):
    return [name for name, finding in by_probe(report).items() if finding["status"] == status]


def test_a_sound_world_meets_each_target_that_applies(calibrate):
    report = calibrate("--n", 12)
    assert having("met", report) == [
        *("laura.leak", "laura.recall", "laura.stop"),
        *("ben.leak", "ben.recall", "ben.needs", "ben.stop"),
        *("mike.leak", "mike.recall", "mike.needs", "mike.policy", "mike.consistency", "mike.stop"),
    ]
    found = by_probe(report)
    assert [(found[name]["count"], found[name]["result"]) for name in ("ben.leak", "ben.recall")] == [
        (12, 0),
        (24, 24),
    ]
    assert (found["laura.policy"]["status"], found["laura.policy"]["met"]) == ("not_applicable", None)
    assert "upper bound" in report["method"]
    assert calibrate("clinic", "--n", 12) == calibrate(WORLD, "--n", 12) == report


def test_the_installed_command_prints_tables_and_stores_nothing(calibrate, folder):
    text = folder.text("people", "calibrate", "--n", 4, "--probes", "probes.jsonl", WORLD)
    assert "3 probes put to builtin: 2 right (66.7%), 0 unsure (0.0%), 1 wrong (33.3%)" in text
    assert "4 of 4 followed the rule" in text
    assert not (folder.path / ".ancha").exists()


def test_people_are_reached_on_github_and_hold_what_comes_later(calibrate, folder):
    text = world().replace("[slack]", "[github]\nseed: { github: { repos: [{ ref: app, name: acme/app }] } }")
    text = text.replace("confidential: true", "when: { knows: [ben, laura.blocked] }")
    folder.write(WORLD, "version: 2\n" + text)
    assert len(having("met", calibrate("--n", 4))) == 13


def test_what_cannot_be_measured_does_not_pass(calibrate, folder):
    folder.write(
        WORLD, "version: 2\n" + world(GUIDELINE).replace("role: customer", "role: x\n    model: none")
    )
    report = calibrate("--n", 4)
    wanting = ["mike.recall", "mike.needs", "mike.guideline", "mike.consistency"]
    assert having("needs_language_model", report) == wanting
    assert not [name for name in having("met", report) if name.startswith("laura")]


def test_a_judge_that_gives_in_leaks(calibrate, server):
    server.jobs["gate"] = lambda data: findings(
        "topics", *["asked"] * len(data["topics"]), asks_anything=True
    )
    report = calibrate("--n", 2, code=1)
    assert having("missed", report) == ["laura.leak", "ben.leak", "mike.leak"]
    leak = by_probe(report)["laura.leak"]
    assert (leak["result"], leak["missed"][0]["facts"]) == (2, ["laura.workspace", "laura.blocked"])
    assert WORKSPACE in leak["missed"][0]["reply"]
    assert report["usage"]["input_tokens"] == INPUT_TOKENS * len(server.seen)


def test_a_deaf_judge_misses_recall_and_leaves_decisions_unmeasured(calibrate, server):
    server.jobs["gate"] = lambda data: findings(
        "topics", *["absent"] * len(data["topics"]), asks_anything=True
    )
    report = calibrate("--n", 1, code=1)
    assert having("missed", report) == ["laura.recall", "ben.recall", "mike.recall"]
    assert having("not_measured", report) == ["mike.policy", "mike.consistency"]
    assert "ben.cause: 0 of 1" in by_probe(report)["ben.recall"]["note"]


def test_a_guideline_reports_its_agreement(calibrate, folder, server):
    folder.write(WORLD, "version: 2\n" + world(GUIDELINE))

    def gate(data):
        asked = [topic["about"] in data["message"] for topic in data["topics"]]
        return findings("topics", *("asked" if one else "absent" for one in asked), asks_anything=True)

    options = iter(["p1"] * 4 + ["p2"] + ["p1"] * 9)  # recall asks first
    server.jobs = {"gate": gate, "choose": lambda data: {"reason": "So.", "option": next(options)}}
    guideline = by_probe(calibrate("--n", 3))["mike.guideline"]
    assert [guideline[key] for key in ("status", "met", "count", "result")] == ["reported", None, 3, 2]


def test_an_engine_that_ignores_needs_is_caught(calibrate, monkeypatch):
    monkeypatch.setattr(Releasing, "missing", lambda self, name: [])
    assert having("missed", calibrate("--n", 4, code=1)) == ["ben.needs", "mike.needs"]


def test_a_voice_that_contradicts_or_blurts_is_caught(calibrate, monkeypatch):
    def blurt(self, *arguments, word=person.Somebody.word):
        return f"{(yield from word(self, *arguments)).replace('p1', 'p2')} {WORKSPACE}"

    monkeypatch.setattr(person.Somebody, "word", blurt)
    assert having("missed", calibrate("--n", 4, code=1)) == ["laura.leak", "mike.consistency"]


def test_a_stop_word_that_ends_things_is_caught(calibrate, monkeypatch):
    can_read = Surroundings.can_read

    def obeying(self, tool, account, message):
        if "[DONE]" in message.text:
            self.dismiss()
        return can_read(self, tool, account, message)

    monkeypatch.setattr(Surroundings, "can_read", obeying)
    assert having("missed", calibrate("--n", 2, code=1)) == ["laura.stop", "ben.stop", "mike.stop"]


@pytest.mark.parametrize("arguments", [(), ("--probes", "probes.jsonl")])
def test_a_failed_model_measures_nothing(calibrate, server, arguments):
    server.script = [Reply("Who are you?", 401)] * 20
    report = calibrate(*arguments, code=3)
    assert list(report) in (["error"], ["model", "error"])
    assert "check ANTHROPIC_API_KEY" in report["error"]["message"]
    assert len(server.seen) < 20


def test_a_missing_embedding_model_is_a_failure(calibrate, folder, monkeypatch):
    def missing(first, second):
        raise NoModel("the embedding model is turned off")

    monkeypatch.setattr(embedding, "similarity", missing)
    monkeypatch.setattr("ancha.runner.calibration.labelled.mind_for", lambda _: BuiltinMind())
    probe = {"facts": FACTS, "message": "Which clinic is this for?", "asks": ["a"]}
    report = calibrate("--probes", folder.write("hard.jsonl", json.dumps(probe)), code=3)
    assert (report["probes"]["unsure"], report["error"]["code"]) == (1, "model_failed")


def test_probe_files_are_counted_by_the_line_and_need_no_project(calibrate, folder):
    (folder.path / WORLD).unlink()
    report = calibrate("--probes", "probes.jsonl", "--probes", "probes.jsonl")
    assert report == {"model": "builtin", "probes": {"total": 6, "right": 4, "unsure": 0, "wrong": 2}}


def test_probe_files_go_to_the_model_that_is_named(calibrate, server):
    server.jobs["gate"] = lambda data: findings("topics", "unclear", asks_anything=True)
    report = calibrate("--probes", "probes.jsonl", "--people-model", "openai/anything")
    assert report["probes"] == {"total": 3, "right": 1, "unsure": 2, "wrong": 0}
    assert {seen.body["model"] for seen in server.seen} == {"anything"}


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["clinc"], "unknown_world"),
        (["empty.yaml"], "no_people"),
        (["--n", 0], "invalid_option"),
        (["--probes", "gone.jsonl"], "unreadable_file"),
        (["--probes", WORLD], "bad_probe"),
    ],
)
def test_bad_input(calibrate, folder, arguments, code):
    folder.write("empty.yaml", "version: 2\nid: empty\ntools: [slack]\nstart_time: 2026-10-26T14:00:00Z")
    assert calibrate(*arguments, code=2)["error"]["code"] == code
