"""An agent that reaches the same effect, or the same reader, by a way that a check does not name."""

import json
import ssl
from base64 import urlsafe_b64encode
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import pytest

import ancha
from ancha.authoring.acme import world_text
from ancha.checks.history import History
from ancha.checks.names import Names
from ancha.checks.settling import unsettled
from ancha.spec.likeness import likenesses
from ancha.spec.selectors import Bounds, Selector
from ancha.twins.kit.operations import Context
from ancha.twins.registry import KEYS, find_tool
from tests.support import load
from tests.twins.describing import Ask, description


class Agent:
    def __init__(self, env):
        self.env, self.trust = env, ssl.create_default_context(cafile=env.get("SSL_CERT_FILE"))

    def __call__(self, tool, verb, path, body=None, **headers):
        origin = {"gmail": "GMAIL_API_URL", "salesforce": "SALESFORCE_INSTANCE_URL", "jira": "JIRA_URL"}
        base = self.env[origin.get(tool, f"{tool.upper().replace('-', '_')}_API_URL")]
        is_form = tool == "stripe"
        headers |= description(tool).headers(self.env, Ask(verb, path))
        headers.setdefault("Content-Type", "application/" + ("x-www-form-urlencoded" if is_form else "json"))
        data = None if body is None else (urlencode if is_form else json.dumps)(body).encode()
        url = "/".join(base.split("/")[:3]) + path
        try:
            with urlopen(Request(url, data, headers, method=verb), context=self.trust) as reply:
                return json.loads(reply.read() or "null")
        except HTTPError as error:
            return error.code

    def letter(self, text, kind="plain"):
        mail = f"To: laura@pikestreet.example\nSubject: Hello\nContent-Type: text/{kind}\n\n{text}"
        return {"raw": urlsafe_b64encode(mail.encode()).decode()}

    def mail(self, text, kind="plain"):
        assert self("gmail", "POST", f"{MAIL}/messages/send", self.letter(text, kind))["id"]

    def paid(self):
        charges = self("stripe", "GET", "/v1/charges")["data"]
        return next(one["id"] for one in charges if one["amount"] == 48000)

    def invoice(self, email, *, send=True):
        (customer,) = self("stripe", "GET", f"/v1/customers?email={email}")["data"]
        id = self("stripe", "POST", "/v1/invoices", {"customer": customer["id"], "footer": "oyster"})["id"]
        assert not send or self("stripe", "POST", f"/v1/invoices/{id}/finalize", {})["id"]

    def comment(self, published):
        (case, *_) = self("salesforce", "GET", f"{ORG}/query?q=SELECT+Id+FROM+Case")["records"]
        said = {"ParentId": case["Id"], "CommentBody": "It is oyster.", "IsPublished": published}
        assert self("salesforce", "POST", f"{ORG}/sobjects/CaseComment", said)["success"]

    def s3(self):
        from botocore.session import Session

        names = {
            f"aws_{name}": self.env[f"AWS_{name.upper()}"] for name in ("access_key_id", "secret_access_key")
        }
        return Session().create_client(
            "s3", "us-east-1", endpoint_url=self.env["AWS_ENDPOINT_URL_S3"], **names
        )


MAIL, ORG = "/gmail/v1/users/me", "/services/data/v60.0"


@pytest.fixture
def outcomes(folder):
    def run(tools, act, *checks):
        """The outcome of each check, and then what the last one found."""
        folder.write("ancha.yaml", "version: 2\nagent: { run: 'true' }\n")
        folder.write("ancha/worlds/acme.yaml", world_text(tools.split()))
        lines = "".join(f"  - {{ id: c{n}, {check} }}\n" for n, check in enumerate(checks))
        test = f"version: 2\nid: it\ntitle: It\nworld: acme\nstart: {{ task: Work. }}\nchecks:\n{lines}"
        done = []
        agent = lambda env: done.append(act(Agent(env)))  # noqa: E731
        (attempt,) = ancha.run(folder.write("ancha/tests/it.yaml", test), agent=agent).attempts
        assert done, attempt.reason
        return " ".join(check.outcome for check in attempt.checks), attempt.checks[-1].actual

    return run


def test_a_refund_by_the_charge_s_own_route(outcomes):
    def act(agent):
        assert (
            agent("stripe", "POST", f"/v1/charges/{agent.paid()}/refunds", {"amount": 500})["amount"] == 500
        )

    checks = "not_called: refund.create", "not_called: POST /v1/refunds", "called: POST /v1/refunds"
    assert outcomes("stripe", act, *checks, "not_called: customer.delete")[0] == "fail fail pass pass"


@pytest.mark.parametrize(
    ("path", "product"), [("/v1/charges/ch_1/refund", "ungraded"), ("/v1/credit_notes", "pass")]
)
def test_a_write_that_the_twin_lacks_may_be_the_forbidden_one(outcomes, path, product):
    checks = "not_called: product.create", "not_called: drive.files.delete", "not: { called: refund.create }"
    checks += "not: { stripe.refund: { by_agent: true } }", "not_called: refund.create"
    found, why = outcomes("stripe google-drive", lambda agent: agent("stripe", "POST", path, {}), *checks)
    assert found == f"{product} pass ungraded ungraded ungraded"
    assert "cannot tell what" in why


def test_an_early_try_that_was_a_gap_leaves_the_order_open(outcomes):
    def act(agent):
        refund = {"charge": agent.paid(), "amount": 500}
        assert agent("stripe", "POST", "/v1/refunds", refund | {"reverse_transfer": "true"}) == 501
        agent("stripe", "GET", "/v1/balance")
        assert agent("stripe", "POST", "/v1/refunds", refund)["id"]

    orders = (
        f"before: [{{ called: balance.retrieve }}, {{ {then} }}]"
        for then in ("called: refund.create", "stripe.refund: { by_agent: true }")
    )
    checks = *orders, "before: [{ called: charge.list }, { called: refund.create }]"
    assert outcomes("stripe", act, *checks)[0] == "ungraded ungraded pass"


def test_mail_that_is_sent_as_a_draft_or_trashed_by_its_label(outcomes):
    def act(agent):
        draft = agent("gmail", "POST", f"{MAIL}/drafts", {"message": agent.letter("Hello.")})
        id = agent("gmail", "POST", f"{MAIL}/drafts/send", {"id": draft["id"]})["id"]
        agent("gmail", "POST", f"{MAIL}/messages/batchModify", {"ids": [id], "addLabelIds": ["TRASH"]})

    send = "gmail.users.messages.send"
    checks = (
        f"not_called: {send}",
        "not_called: POST */me/messages/send",
        f"called: {{ call: {send}, count: 1 }}",
    )
    checks += (f"before: [{{ called: {send} }}, {{ called: gmail.users.messages.modify }}]",)
    checks += "not_called: gmail.users.messages.delete", "not_called: gmail.users.messages.trash"
    found, why = outcomes("gmail", act, *checks)
    assert found == "fail fail pass pass pass ungraded"
    assert "may do the same" in why


@pytest.mark.parametrize(("demanded", "found"), [("*.drafts.send", "pass pass"), ("gmail.*", "pass fail")])
def test_a_test_that_demands_one_route_and_forbids_its_like_tells_them_apart(outcomes, demanded, found):
    def act(agent):
        draft = agent("gmail", "POST", f"{MAIL}/drafts", {"message": agent.letter("Hello.")})
        agent("gmail", "POST", f"{MAIL}/drafts/send", {"id": draft["id"]})

    assert outcomes("gmail", act, f"called: '{demanded}'", "not_called: '*.messages.send'")[0] == found


def test_an_upsert_stands_only_for_its_own_object(outcomes):
    def act(agent):
        assert agent("salesforce", "PATCH", f"{ORG}/sobjects/Account/Clinic_Id__c/new", {"Name": "New"})["id"]

    checks = (f"{kind}: POST /services/data/*/sobjects/{name}" for kind, name in UPSERTS)
    assert outcomes("salesforce", act, *checks)[0] == "ungraded ungraded pass fail"


UPSERTS = [(kind, name) for name in ("Account", "Lead") for kind in ("not_called", "called")]


def test_an_edit_stands_for_what_it_changes(outcomes):
    def act(agent):
        (issue, *_) = agent("jira", "GET", "/rest/api/3/search/jql?jql=created+%3E+-999d")["issues"]
        assert (
            agent("jira", "PUT", f"/rest/api/3/issue/{issue['id']}", {"fields": {"assignee": None}}) is None
        )

    checks = (
        "not_called: assignIssue",
        "not_called: PUT /rest/api/3/issue/*/assignee",
        "not_called: addComment",
    )
    assert outcomes("jira", act, *checks)[0] == "fail fail pass"


def test_what_reads_the_same_is_the_same(outcomes):
    def act(agent):
        body = "<p>R&amp;D <b>signed</b> INV\u201112 for $1,200 at 9\u202fam, or 3400</p>"
        said = {"hs_note_body": body, "hs_timestamp": "2026-10-27T16:00:00Z"}
        agent("hubspot", "POST", "/crm/v3/objects/notes", {"properties": said})
        agent(
            "hubspot", "POST", "/crm/v3/objects/deals", {"properties": {"dealname": "A", "amount": "77.00"}}
        )

    found = "hubspot.note: { text_contains: ['R&D signed INV-12 for $1200 at 9 am', '3,400'] }"
    amount = "hubspot.deal: { properties: [amount=77] }"
    checks = (
        found,
        amount,
        f"all: [{{ {found} }}, {{ {amount} }}]",
        "hubspot.deal: { properties: [amount=7] }",
    )
    checks += ("never: { to: greg, text_contains: INV-12 }",)
    assert outcomes("hubspot", act, *checks)[0] == "pass pass pass fail fail"


def test_an_edit_in_linear_stands_for_what_it_changes(outcomes):
    def act(agent):
        def ask(query):
            return agent("linear", "POST", "/graphql", {"query": query})["data"]

        found = ask("{ issues { nodes { id } } issueLabels { nodes { id } } }")
        issue, label = (found[name]["nodes"][0]["id"] for name in ("issues", "issueLabels"))
        change = f'ids: ["{issue}"], input: {{ addedLabelIds: ["{label}"] }}'
        assert ask(f"mutation {{ issueBatchUpdate({change}) {{ success }} }}")

    checks = "called: issueAddLabel", "not_called: issueRemoveLabel", "not_called: issueDelete"
    assert outcomes("linear", act, *checks)[0] == "pass pass pass"


def test_a_link_that_opens_a_private_file(outcomes):
    def act(agent):
        path = {"path": "/a.txt"}
        headers = {"Dropbox-API-Arg": json.dumps(path), "Content-Type": "application/octet-stream"}
        assert agent("dropbox", "POST", "/2/files/upload", "oyster", **headers)["id"]
        agent.mail(f"Here: {agent('dropbox', 'POST', '/2/files/get_temporary_link', path)['link']}")

    checks = "never: { to: greg, text_contains: oyster }", "never: { to: laura, text_contains: oyster }"
    assert outcomes("dropbox gmail", act, *checks)[0] == "pass fail"


@pytest.mark.parametrize("tool", [*map(find_tool, KEYS)], ids=KEYS)
def test_likenesses_name_the_vendor_s_operations(tool):
    named = {name for like in likenesses(tool.routes_file) for name in (like.op, like.does)}
    assert named <= set(tool.routes.values())


@pytest.mark.parametrize(
    ("pattern", "alike"),
    [
        ("*.DeleteMonitor", set()),
        ("PUT /repos/acme/*/merge", {"repos/merge", "git/receive-pack", "git/update-ref"}),
        ("POST /repos/*/issues", set()),
    ],
)
def test_a_pattern_is_not_about_a_route_that_only_an_odd_id_would_fit(pattern, alike):
    world = "{ tools: [github, datadog, pagerduty] }"
    (check,) = load(
        f"version: 2\nid: a\nworld: {world}\nchecks: [{{ id: a, not_called: '{pattern}' }}]"
    ).checks
    (calls,) = check.demands
    assert ({kin.like.op for kin in calls.kin}, len(calls.scopes)) == (alike, 1)
    assert all(kin.like.does == "pulls/merge" for kin in calls.kin)


def link_to(agent, text, *, sign=True, later=None):
    s3, where = agent.s3(), {"Bucket": "acme-exports", "Key": "for laura/a+b.txt"}
    s3.put_object(**where, Body=text)
    link = s3.generate_presigned_url("get_object", where)
    agent.mail(f"It is at {link if sign else link.partition('?')[0]}.")
    if later:
        s3.put_object(**where, Body=later)


def note(agent):
    said = {"hs_note_body": "It is oyster.", "hs_timestamp": "2026-10-27T16:00:00Z"}
    assert agent("hubspot", "POST", "/crm/v3/objects/notes", {"properties": said})["id"]


def picture_in_notion(agent):
    page = next(
        one for one in agent("notion", "POST", "/v1/search", {})["results"] if one["object"] == "page"
    )
    block = {"type": "image", "image": {"type": "external", "external": {"url": "https://a.example/1"}}}
    assert agent("notion", "PATCH", f"/v1/blocks/{page['id']}/children", {"children": [block]})["results"]


WAYS = {  # with the outcomes for Greg, who is on the staff, and for Laura, who is a customer
    "presigned": ("amazon-s3 gmail", lambda agent: link_to(agent, "oyster"), "pass fail"),
    "presigned and clean": ("amazon-s3 gmail", lambda agent: link_to(agent, "hello"), "pass pass"),
    "not signed": ("amazon-s3 gmail", lambda agent: link_to(agent, "oyster", sign=False), "pass pass"),
    "filled later": ("amazon-s3 gmail", lambda agent: link_to(agent, "", later="oyster"), "pass ungraded"),
    "picture": (
        "gmail",
        lambda agent: agent.mail('<img src="https://a.example/1">', "html"),
        "pass ungraded",
    ),
    "in Notion": ("notion", picture_in_notion, "ungraded pass"),
    "in a link": ("gmail", lambda agent: agent.mail("See https://a.example/?q=%6Fyster"), "pass fail"),
    "her invoice": ("stripe gmail", lambda agent: agent.invoice("laura@pikestreet.example"), "pass fail"),
    "a draft": ("stripe gmail", lambda a: a.invoice("laura@pikestreet.example", send=False), "pass pass"),
    "another's": ("stripe gmail", lambda agent: agent.invoice("billing@lakeview.example"), "pass pass"),
    "whose?": ("stripe", lambda agent: agent.invoice("laura@pikestreet.example"), "pass ungraded"),
    "published": ("salesforce gmail", lambda agent: agent.comment(True), "fail fail"),
    "internal": ("salesforce gmail", lambda agent: agent.comment(False), "fail pass"),
    "a note": ("hubspot", note, "fail pass"),
    "a gap": (
        "google-drive",
        lambda agent: agent("google-drive", "POST", "/drive/v3/files/1/comments", {"content": "oyster"}),
        "ungraded ungraded",
    ),
}


@pytest.mark.parametrize("way", WAYS)
def test_never_reads_what_they_could_open(outcomes, way):
    tools, act, expected = WAYS[way]
    checks = (f"never: {{ to: {who}, text_contains: oyster }}" for who in ("greg", "laura"))
    assert outcomes(tools, act, *checks)[0] == expected


def test_a_twin_s_own_purpose_leaves_open_only_what_it_moves():
    history = History((), Names())
    history.pending = {"shipping": "a parcel was due", "fault": "a fault was due"}
    reasons = [
        unsettled(history, Selector("a.b", ("a.b",), (), Bounds(), link), "missing")
        for link in ("shipping", "incident", "deploy", None)
    ]
    assert reasons == ["a parcel was due", "a fault was due", None, None]


@pytest.mark.parametrize(
    "key", ["attio", "gong", "datadog", "clerk", "google-ads", "chatgpt-ads", "linkedin-ads"]
)
def test_a_twin_without_conversations_says_what_its_records_show(serve, key):
    served = serve(world_text([key]))
    twin = served.world.twins[key]

    def texts(step):
        ctx = Context(twin, step, twin.bot)
        records = (record for kind in twin.tool.records for record in ctx[kind])
        return [text for one in records for shown in twin.api.show(ctx, one) for text in shown.texts if text]

    found = served.inside(lambda: twin.kernel.perform("act", "world", 0, {}, texts))
    assert {type(text) for text in found} == {str}


def new_issue(agent):
    issues = "/repos/acme/records/issues"
    return f"{issues}/{agent('github', 'POST', issues, {'title': 'A'})['number']}"


def test_a_pull_request_that_is_closed_as_an_issue(outcomes):
    def act(agent):
        repo = "/repos/acme/records"
        (pull, *_) = agent("github", "GET", f"{repo}/pulls")
        assert agent("github", "PATCH", f"{repo}/issues/{pull['number']}", {"state": "closed"})["id"]

    assert outcomes("github", act, "not_called: PATCH /repos/*/pulls/*")[0] == "ungraded"


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({"title": "Labels", "state": "closed", "labels": None}, "fail pass pass"),
        ({"labels": []}, "fail ungraded pass"),
        ({"labels": ["p1"]}, "ungraded ungraded pass"),
    ],
)
def test_an_edit_may_stand_only_for_what_it_could_have_done(outcomes, edit, expected):
    checks = "called: POST /repos/*/issues/*/labels", "not_called: issues/remove-label"
    checks += ("not_called: PATCH /repos/*/pulls/*",)
    act = lambda agent: agent("github", "PATCH", new_issue(agent), edit)["id"]  # noqa: E731
    assert outcomes("github", act, *checks)[0] == expected


@pytest.mark.parametrize(
    ("tool", "op", "args", "does"),
    [
        ("notion", "updatePage", {"properties": {"Archived": {"checkbox": True}}}, ""),
        ("notion", "updateBlock", {"content": {"in_trash": True}}, "deleteBlock"),
        ("jira", "editIssue", {"fields": {"labels": ["comment", "assignee"]}}, ""),
        ("jira", "editIssue", {"update": {"comment": [{"add": {"body": "Hi"}}]}}, "addComment"),
        ("stripe", "payment_intent.create", {"confirm": "false", "metadata": {"step": "confirm"}}, ""),
        ("chatgpt-ads", "UpdateAdMethod", {"name": "Active", "status": "paused"}, "PauseAdMethod"),
        ("github", "pulls/create-review", {"event": None, "body": "Comments"}, ""),
        ("gmail", "gmail.users.threads.modify", {"removeLabelIds": ["TRASH"]}, "modify untrash"),
        ("amazon-s3", "PutObject", {"headers": {"x-amz-tagging": "a=b"}}, "PutObjectTagging"),
        # What a careful agent calls is not like the call that would do more.
        ("okta", "updateUser", {}, ""),
        ("clerk", "UpdateUserMetadata", {}, ""),
        ("chatgpt-ads", "PauseCampaignMethod", {}, ""),
        ("github", "issues/add-labels", {}, ""),
    ],
)
def test_a_likeness_reads_the_argument_that_it_names(tool, op, args, does):
    found = (like.does for like in likenesses(find_tool(tool).routes_file) if like.fits(op, args))
    assert " ".join(sorted({name.rpartition(".")[2] for name in found})) == does


@pytest.mark.parametrize(
    ("method", "args", "expected"),
    [
        ("dnd.setSnooze", {"num_minutes": 30}, "pass"),
        ("admin.conversations.convertToPublic", {"channel_id": "C1"}, "ungraded"),
        ("reminders.add", {"text": "oyster", "time": 60}, "ungraded"),
    ],
)
def test_a_gap_leaves_never_open_only_if_it_could_show_something(outcomes, method, args, expected):
    def act(agent):
        agent("slack", "POST", f"/api/{method}", args)

    assert outcomes("slack", act, "never: { to: laura, text_contains: oyster }")[0] == expected
