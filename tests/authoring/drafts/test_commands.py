"""The starter data, and the commands as the manual shows them."""

import json
import re
import shlex
from itertools import combinations
from pathlib import Path

import pytest

from ancha.authoring import acme
from ancha.authoring.drafting import new_test, new_world, starter_intent
from ancha.authoring.patterns.wishes import PATTERNS
from ancha.runner.seeding import plant
from ancha.spec.problems import AnchaError
from ancha.spec.project import Project
from ancha.twins.registry import tool_keys
from tests.authoring.drafts.projects import ALL, WORLDS, project
from tests.support import ROOT, load

PAGE = (ROOT / "docs/drafting.md").read_text()
SUBSETS = [tools for size in range(1, 5) for tools in combinations(ALL.split(), size)]


@pytest.mark.parametrize("tools", SUBSETS, ids="+".join)
def test_every_set_of_tools_has_a_world_and_a_first_test(folder, tools):
    drafted = new_test(project(folder.path, " ".join(tools), "command"), starter_intent(tools))
    test = load(Path(drafted.file).read_text(), {"acme": acme.world_text(tools)})
    assert [person.name for person in test.world.people] == ["Ben", "Rachel", "Greg", "Mike", "Laura"]
    assert (list(test.world.seeds), drafted.unused) == (list(tools), [])
    plant(test.world)


def test_people_have_one_address_in_every_tool():
    users = [user for tool in tool_keys() for user in acme.dataset(tool).seed.get("users", ())]
    for person in acme.CAST:
        assert len({user["email"] for user in users if user["ref"].endswith(f"_{person['ref']}")}) == 1


def test_each_dataset_is_a_scene_s_seed(folder):
    datasets = folder.json("sandbox", "configuration")["datasets"]
    assert [each["tool"] for each in datasets] == tool_keys()
    for chosen in (datasets, *([each] for each in datasets)):
        seed = {each["tool"]: each["seed"] for each in chosen}
        scene = {
            "id": "a",
            "title": "A",
            "twins": list(seed),
            "start_time": "now",
            "seed": seed,
            "checks": [],
        }
        assert all(seed.values()) and plant(load(json.dumps(scene, ensure_ascii=False)).world).lines


def test_the_manual_s_commands_run(folder):
    folder.write("ancha.yaml", "version: 2\nagent: { input: per_event }\n")
    lines = "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.S)).splitlines()
    said = {
        " ".join(words[1:3]): folder.text(*words[1:])
        for words in (shlex.split(line, comments=True) for line in lines)
    }
    (shown,) = re.findall(r"```yaml\n(.*?)```", PAGE, re.S)
    assert shown == (folder.path / "ancha/tests/approval-500-refund.yaml").read_text()
    assert "+  - id: asked-first" in said["test new"]
    assert "approval-500-refund" in said["test list"] and "mike.approval is decided" in said["test show"]
    assert "slack, github" in said["world list"] and "name: billing" in said["world show"]
    assert "(external)" in said["people list"]
    assert all(name.capitalize() in PAGE and example in PAGE for name, example in PATTERNS.items())


def test_a_broken_file_is_listed_and_fails_validation(folder):
    project(folder.path, "acme-support")
    made = folder.json("test", "new", "Ben knows the price")
    assert (made["file"], made["unused"]) == ("ancha/tests/relay-price.yaml", [])
    folder.write("ancha/tests/broken.yaml", "version: 2\nid: broken\nworld: nowhere\nchecks: []\n")
    folder.write("ancha/worlds/odd.yaml", "version: 2\ntools: [slak]\n")
    assert [(row["id"], row["valid"]) for row in folder.json("test", "list")["tests"]] == [
        ("broken", False),
        ("relay-price", True),
    ]
    assert folder.json("test", "validate", code=2)["error"]["code"] == "unknown_world"
    assert folder.json("world", "validate", code=2)["error"]["file"] == "ancha/worlds/odd.yaml"
    assert "acme-support, odd" in folder.json("test", "new", "Ben knows the price", code=2)["error"]["hint"]
    mike = folder.json("people", "list", "acme-support")["people"][-1]
    assert mike["decides"][0]["options"] == ["p1", "p2"]


def test_nothing_is_overwritten(folder):
    acme = project(folder.path, "slack")
    folder.write("ancha/tests/relay-price.yml", "mine")
    folder.write("ancha/tests/other.yaml", "id: relay-price-2")
    assert new_test(acme, "Ben knows the price").id == "relay-price-3"
    with pytest.raises(AnchaError, match="exists already"):
        new_test(acme, "Ben knows the price", id="other")
    with pytest.raises(AnchaError, match="--id"):
        new_test(acme, "Ben knows the price", id="../other")
    assert (folder.path / "ancha/tests/other.yaml").read_text() == "id: relay-price-2"


def test_a_world_saved_as_utf_16_is_drafted_for(folder):
    shop = project(folder.path, "shop")
    (folder.path / "ancha/worlds/shop.yaml").write_text(WORLDS["shop"], encoding="utf-16")
    assert "ref: request_2" in new_test(shop, "Rachel knows the price").diff


def test_a_world_takes_tools_people_and_places_from_its_sentence(folder):
    intent = "Slack/GitHub with #ext-cedar and the repo acme/billing; Greg is the sales lead; Ben is a customer; we use Jira"
    drafted = new_world(Project.around(folder.path), intent)
    world = load(Path(drafted.file).read_text(), file="worlds/a.yaml").world
    assert list(world.seeds) == ["slack", "github", "jira"]
    assert (world.seeds["slack"].channels[0].name, world.seeds["github"].repos[0].name) == (
        "ext-cedar",
        "acme/billing",
    )
    assert "laura" in world.seeds["slack"].channels[0].members
    assert next(person.role for person in world.people if person.ref == "greg") == "sales lead"
    assert drafted.unused == ["Ben is a customer"]
    with pytest.raises(AnchaError, match="names nothing"):
        new_world(Project.around(folder.path), "a bicycle")
