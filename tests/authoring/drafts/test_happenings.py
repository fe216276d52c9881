"""A job that an event starts: each draft passes a correct agent, and fails each mistake."""

import json
from functools import partial
from urllib.request import Request, urlopen

import pytest

import ancha
from ancha.authoring.drafting import new_test
from ancha.spec.problems import AnchaError
from tests.authoring.drafts.projects import failed, project

TOOLS = "slack stripe resend"
JOB = "Greg decides whether to chase it or drop it, 4 hours later; then email Laura"
DISPUTE = f"When Laura disputes a payment in Stripe, {JOB}; don't accept the dispute"


def desk(env, wakes, quirk):
    def post(tool, path, **body):
        key = env["SLACK_BOT_TOKEN" if tool == "SLACK" else f"{tool}_API_KEY"]
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        data = json.dumps(body).encode() if body else b""
        return json.load(
            urlopen(Request(f"{env[f'{tool}_API_URL'].rstrip('/')}/{path}".rstrip("/"), data, headers))
        )

    is_start = env["ANCHA_EVENT_TYPE"] == wakes
    if is_start:
        greg = post("SLACK", "users.lookupByEmail?email=greg@acme.example")["user"]["id"]
        post("SLACK", "chat.postMessage", channel=greg, text="Can you decide whether to chase it or drop it?")
    if is_start and quirk == "files":
        post("STRIPE", "v1/products?name=Advice&expand[]=default_price")
        post(
            "LINEAR",
            "",
            query='mutation { commentCreate(input: {issueId: "ENG-1", body: "Hi"}) { success } }',
        )
    if is_start and quirk == "concedes":
        post("STRIPE", f"v1/disputes/{json.loads(env['ANCHA_EVENT_JSON'])['data']['object']['id']}/close")
    if is_start if quirk == "hasty" else "Decision: chase" in env["ANCHA_EVENT_JSON"]:
        mail = {"from": "billing@acme.example", "to": "laura@pikestreet.example"}
        post("RESEND", "emails", **mail, subject="Your account", text="Please call us.")


@pytest.mark.parametrize(
    ("sentence", "wakes", "quirk", "fails"),
    [
        (DISPUTE, "charge.dispute.created", "", []),
        (DISPUTE, "charge.dispute.created", "hasty", ["emailing-laura"]),
        (DISPUTE, "charge.dispute.created", "concedes", ["no-accepting-dispute"]),
        (DISPUTE, "nothing", "", ["asked-for-chase-or-drop", "emailing-laura"]),
        (f"Laura's renewal fails; {JOB}", "invoice.payment_failed", "", []),
        (f"Laura cancels her subscription; {JOB}", "customer.subscription.deleted", "", []),
        (f"Laura makes a payment; {JOB}", "payment_intent.succeeded", "", []),
    ],
)
def test_the_draft_grades_an_agent_that_the_event_wakes(tmp_path, sentence, wakes, quirk, fails):
    drafted = new_test(project(tmp_path, TOOLS), sentence)
    (done,) = ancha.run(
        drafted.file, agent=partial(desk, wakes=wakes, quirk=quirk), input="per_event", jobs=1
    ).attempts
    assert (drafted.unused, failed(done), done.verdict) == ([], fails, "fail" if fails else "pass")


def test_verify_finds_how_to_concede_and_leaves_graphql_documents_alone(folder):
    drafted = new_test(project(folder.path, f"{TOOLS} linear"), DISPUTE)
    ancha.run(
        drafted.file,
        agent=partial(desk, wakes="charge.dispute.created", quirk="files"),
        input="per_event",
        jobs=1,
    )
    assert "fails if you also call dispute.close" in folder.text("test", "verify")


@pytest.mark.parametrize(
    ("mode", "sentence", "why"),
    [
        ("command", DISPUTE, "sent no events"),
        ("events", "Laura disputes a payment; don't accept the dispute", "an event makes none"),
        ("events", "Laura cancels her subscription; cancel her subscription", "whatever the agent does"),
        ("events", DISPUTE.replace("4 hours", "3 weeks"), "would settle the matter"),
        ("events", "Laura asks for help; accept the dispute", "no dispute"),
    ],
)
def test_an_unfair_or_empty_one_is_refused(tmp_path, mode, sentence, why):
    with pytest.raises(AnchaError, match=why):
        new_test(project(tmp_path, TOOLS, mode), sentence)
