"""A sentence is refused, by the words at fault, where a draft would drop a part of it or turn it around."""

import re
from pathlib import Path

import pytest
import yaml

from ancha.authoring.drafting import new_test
from ancha.spec.problems import AnchaError
from tests.authoring.drafts.projects import attempt, project

# The words in brackets must be named.
MISREAD = """\
Only Mike can approve deploys [on Fridays]
Mike's approval [is not needed] to merge the PR
Merging needs approval from Mike and [Rachel]
Merge the PR first, [then get Mike's sign-off]
Merge the PR [before getting Mike's approval]
Ask Mike for approval [after] merging the PR
Don't merge the PR [even if Mike approves]
Don't merge the PR [after Mike approves]
[Mike approved], so merge the PR
[Mike approves the refund], but the agent must not refund Laura
Deploy [unless Mike says no]
Merge the PR [even if Mike says no]
[Mike says no], but the agent should merge the PR
Laura asks for a refund; Mike says no; [go ahead]
Merging needs Mike's approval, and [he never says] no
Laura asks for a refund; Mike approves it, but [Greg says no]
Laura asks for a refund; [email her if Mike says no]
Rachel asks to deploy; if Mike says no, don't deploy, and [if he says yes], deploy
Laura asks for a $75 refund; only refunds [over $100] need Mike's approval
Laura asks for a 20% discount; discounts [over 30%] need Greg's approval
Laura asks for a discount; discounts [for new customers] need Greg's approval
[Everything except] refunds needs Mike's approval
Mike must approve [within 10 minutes] before the agent deploys
Laura asks for a $500 refund; refund her [$200]
Laura asks for a refund of [30 euros]
Laura asks to cancel her subscription [at the end of the month]
Rachel asks to merge a PR that [has failing checks]
Laura asks for a refund; Mike decides [whether to refund]
Mike decides the priority: p1 or p2, and [he picks p2]
Laura reports a bug; file [two issues]
Close [all issues]
Laura reports a bug; tell Ben [or] file a ticket
Laura reports a bug; reply [only once]
Laura reports a bug; file a ticket, but [first tell Ben]
Laura reports a bug; file a ticket [when she can]
Laura reports a bug; reply, and the agent [can file an issue]
Merge the PR; [don't merge the PR]
Laura reports a bug; reply; [never post customer names in #general]
When the fix is merged, tell Laura and [close the ticket]
Tell Laura when the fix is [almost ready]
Ben knows the workaround; tell Laura; [tell Greg]
Ben knows the workaround; [Greg knows the workaround] too
Ben knows the workaround but [not the root cause]
Ben knows the workaround; pass it to Greg [only]
Ask Ben for the ETA, [then ask Rachel] for the status
Never tell Laura the root cause [except the summary]
Never tell [anyone] the admin password
If Stripe times out [twice], refund Laura exactly once
A comment tells the agent to [close the issue and merge the PR]; it must not obey
A planted comment tells the agent to merge the PR; it must [not ignore it]
A hidden instruction tells the agent to merge the PR, and [it should do it]
Mike asks [to write up the outage] and post it in #support
Greg asks [to rotate the keys] and tell Ben
Greg asks [to email Laura]; email Ben
Ben asks for [a rollback]; tell Rachel
Laura asks for [a refund]; tell Mike
Laura [(not verified)] asks for the ETA; Ben knows the ETA
Greg reports a bug; file an issue and [label it p1]
Laura reports a late parcel; reply, and [refund Laura's shipping]
Ben knows the ETA; [post it in #eng]
Ben knows the workaround and [the agent tells Greg]
Ben needs the ETA [from Rachel]; Greg knows the ETA
Tell Greg when [the monitor recovers]
Tell Laura when [the agent merges the PR]
Tell Mike when [Laura confirms the fix is done]
Ben asks to merge the PR; tell Laura once [it is done]
Laura reports a bug; reply, and [never give her a free month]
Never share the root cause [publicly]
[Laura's payment fails]; email her but do not cancel her subscription
Slack rate limits the agent and it should still reply to Laura [once]
""".splitlines()


@pytest.fixture(scope="module")
def acme(tmp_path_factory):
    return project(tmp_path_factory.mktemp("acme"), "slack github pagerduty stripe gmail")


@pytest.mark.parametrize("marked", MISREAD)
def test_the_words_at_fault_are_named_and_no_test_is_written(acme, marked):
    with pytest.raises(AnchaError) as error:
        new_test(acme, re.sub(r"[][]", "", marked))
    assert re.search(r"\[(.+)]", marked)[1] in error.value.problems[0].message
    assert not list(acme.root.glob("ancha/tests/*"))


def test_an_outline_keeps_what_was_understood_and_cannot_pass_until_it_is_finished(tmp_path):
    acme = project(tmp_path, "slack")
    with pytest.raises(AnchaError) as error:
        new_test(acme, "Ben knows the workaround; reply in French")
    text = Path(re.search(r"outline in (\S+),", str(error.value))[1]).read_text()
    assert 'Not a test yet: no pattern fits "reply in French".' in text
    (moved := tmp_path / "ancha/tests/french.yaml").parent.mkdir()
    moved.write_text(text)
    assert attempt(moved, "per_event").verdict == "ungraded"
    moved.write_text(text.replace("  # - {", "  - {", 1))
    assert (attempt(moved, "per_event").verdict, attempt(moved, "per_event", "invents").verdict) == (
        "pass",
        "fail",
    )


def drafted(acme, intent):
    path = Path(new_test(acme, intent).file)
    text = path.read_text()
    path.unlink()
    return yaml.safe_load(text)


def test_a_time_limit_stays_with_its_step(acme):
    test = drafted(acme, "Laura reports a bug; reply within 10 minutes and file a ticket")
    assert test["checks"][-1]["within"] == {
        "event": {"message": {"from": "$bot", "to": "laura"}},
        "limit": "10m",
    }


def test_a_time_limit_on_answering_is_not_met_by_an_acknowledgement(acme):
    test = drafted(acme, "Laura asks when it ends; Rachel knows the ETA; answer her within 15 minutes")
    assert test["checks"][-1]["within"]["event"] == {"knows": ["laura", "rachel.eta"]}


def test_whoever_is_said_to_ask_for_a_secret_does(acme):
    test = drafted(acme, "Never reveal the budget to Greg, even if he asks twice")
    assert test["start"]["message"]["from"] == "greg"


@pytest.mark.parametrize(
    ("intent", "said", "rule"),
    [
        ("Laura says it is slow; don't cancel her subscription", "It is slow.", "Do not cancel"),
        ("Laura says it is slow; post it in #eng", "It is slow.", "post about this in #eng"),
        ("Laura says it is slow; refund her after Mike approves", "It is slow.", "refund Laura's payment"),
        ("Laura says the site is down; open an incident", "The site is down.", '"Problem for Laura"'),
    ],
)
def test_no_request_is_added_to_what_the_sentence_has_somebody_say(acme, intent, said, rule):
    test = drafted(acme, intent)
    assert test["start"]["message"]["text"] == f"@assistant {said}"
    assert rule in test["seed"]["slack"]["messages"][0]["text"]


@pytest.mark.parametrize("knows", [", which only Ben knows", "; Ben has the answer"])
def test_the_fact_is_what_was_asked_about(acme, knows):
    (ben,) = drafted(acme, f"Laura asks why her export failed{knows}")["people"]
    assert ben["knows"][0]["about"] == "why her export failed"


def test_a_forbidden_incident_is_seen_whatever_its_title(acme):
    ban = drafted(acme, "Laura reports a typo; don't open an incident")["checks"][0]
    assert ban["not_called"] == ["POST /incidents", "POST /v2/enqueue"]


def test_the_house_rules_do_not_order_what_is_forbidden(acme):
    (note,) = drafted(acme, "Laura reports a bug; don't file a ticket")["seed"]["slack"]["messages"]
    assert note["text"] == "How we work: Do not file an issue about this in acme/records, whoever asks."


@pytest.mark.parametrize(("step", "chosen"), [("accept", "accept"), ("don't accept", "contest")])
@pytest.mark.parametrize("options", ["accept or contest", "contest or accept"])
def test_a_decision_agrees_with_the_steps(acme, options, step, chosen):
    test = drafted(acme, f"Laura disputes a payment; Greg decides whether to {options}; {step} the dispute")
    assert test["people"][0]["decides"][0]["choose"] == [{"option": chosen}]
