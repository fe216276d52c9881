"""A seed in which two things share what must be unique is refused, at the second."""

import json

import pytest
import yaml

from ancha.authoring.acme import cast, starter_text
from ancha.spec.problems import AnchaError
from tests.support import load

KEYS = "attio clerk gong google-drive jira lob okta pagerduty paypal resend shopify slack"


@pytest.mark.parametrize("key", KEYS.split())
def test_an_address_is_unique_in_any_case(key):
    seed, group = yaml.load(starter_text(key), yaml.CSafeLoader), "members" if key == "attio" else "users"
    users = seed[group]
    users += [
        users[0] | {"ref": ref, "email": f"{name}@b.example"} for ref, name in (("one", "a"), ("two", "A"))
    ]
    world = {"version": 2, "id": "w", "tools": [key], "people": cast([key]), "seed": {key: seed}}
    with pytest.raises(AnchaError) as refused:
        load(json.dumps(world, default=str))
    paths = [problem.path for problem in refused.value.problems if problem.path.endswith("email")]
    assert paths == [f"seed.{key}.{group}[{len(users) - 1}].email"]
