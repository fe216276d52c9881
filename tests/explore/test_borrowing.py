"""`test verify` shows that a guard can fail with the calls that another test demands."""

import ancha
from ancha.authoring.drafting import new_test
from tests.authoring.drafts.projects import project
from tests.authoring.drafts.test_chores import Hands


def test_what_one_test_demands_spoils_the_test_that_forbids_it(folder):
    acme = project(folder.path, "gmail", "command")
    demands = new_test(acme, "Greg asks to email Laura")
    forbids = new_test(acme, "Greg asks for help; reply to him, and don't email Laura")
    assert ancha.run(demands.file, agent=lambda env: Hands(env).mail(), jobs=1).ok
    assert ancha.run(forbids.file, agent=lambda env: Hands(env).mail("greg@acme.example"), jobs=1).ok
    (report,) = folder.json("test", "verify", forbids.id)["tests"]
    assert report["checks"][-1]["failed_by"].startswith(f"also do as in {demands.id}")
