import json
from random import Random

import pytest

from ancha.kernel.digest import digest
from ancha.spec.times import DAY
from ancha.twins.kit.errors import ApiError
from ancha.twins.stripe import search
from ancha.twins.stripe.records import Customer
from tests.twins.stripe.description import TWIN
from tests.twins.stripe.tour import client

PAID = {"amount": 10_000, "currency": "usd", "payment_method": "pm_card_visa", "confirm": True}


def test_a_customer_is_found_charged_and_refunded_in_parts(api, refused):
    (laura,) = api.customers.search({"query": 'email:"LAURA@pikestreet.example"'}).data
    assert not api.customers.list({"email": "LAURA@pikestreet.example"}).data
    terms = PAID | {"customer": laura.id, "payment_method": laura.invoice_settings.default_payment_method}
    payment = api.payment_intents.create(terms | {"expand": ["latest_charge.balance_transaction"]})
    assert (payment.status, payment.latest_charge.balance_transaction.net) == ("succeeded", 9_680)
    assert api.refunds.create({"payment_intent": payment.id, "amount": 4_000}).status == "succeeded"
    error = refused(api.refunds.create, {"payment_intent": payment.id, "amount": 6_001})
    assert error.message == "Refund amount ($60.01) is greater than unrefunded amount on charge ($60.00)"
    assert api.refunds.create({"charge": payment.latest_charge.id}).amount == 6_000
    assert refused(api.refunds.create, {"payment_intent": payment.id}).code == "charge_already_refunded"
    charge = api.charges.retrieve(payment.latest_charge.id, {"expand": ["refunds", "customer"]})
    assert (charge.refunded, charge.customer.name) == (True, "Pike Street Health")
    assert [refund.amount for refund in charge.refunds.data] == [6_000, 4_000]


def test_what_a_payment_refuses(api, served, refused):
    create, laura = api.payment_intents.create, api.customers.retrieve(served.id_of("stripe_pike_street"))
    assert refused(create, PAID | {"amount": 49}).code == "amount_too_small"
    assert refused(create, {"currency": "usd"}).code == "parameter_missing"
    assert refused(create, PAID | {"customer": "cus_nobody"}).code == "resource_missing"
    assert (
        "belongs to"
        in refused(create, PAID | {"payment_method": laura.invoice_settings.default_payment_method}).message
    )
    assert (
        "missing a payment method"
        in refused(create, PAID | {"payment_method": "", "customer": laura.id}).message
    )
    assert refused(api.payment_intents.cancel, create(PAID).id).code == "payment_intent_unexpected_state"
    assert refused(api.payment_intents.retrieve, "pi_none", status=404).param == "id"
    assert "cannot be expanded" in refused(create, PAID | {"expand": ["amount"]}).message
    assert len(api.payment_intents.search({"query": "amount:10000"}).data) == 1


def test_a_decline_leaves_a_failed_charge_and_another_card_can_pay(api, served, refused):
    error = refused(
        api.payment_intents.create,
        PAID | {"payment_method": "pm_card_chargeDeclinedInsufficientFunds"},
        status=402,
    )
    assert (error.code, error.decline_code) == ("card_declined", "insufficient_funds")
    assert served.events("call")[-1].body["error"] == "card_declined"
    assert api.charges.retrieve(error.charge).status == "failed"
    refused(api.refunds.create, {"charge": error.charge})
    paid = api.payment_intents.confirm(error.payment_intent["id"], {"payment_method": "pm_card_visa"})
    assert (paid.status, paid.last_payment_error) == ("succeeded", None)


def test_only_what_was_captured_is_refunded_and_an_authorization_lapses(api, served, refused):
    part, forgotten = (api.payment_intents.create(PAID | {"capture_method": "manual"}).id for _ in range(2))
    refused(api.refunds.create, {"payment_intent": part})
    api.payment_intents.capture(part, {"amount_to_capture": 700})
    assert api.balance.retrieve().pending[0].amount == 650
    assert api.refunds.create({"payment_intent": part}).amount == 700
    served.advance(7 * DAY)
    assert [api.payment_intents.retrieve(id).status for id in (part, forgotten)] == ["succeeded", "canceled"]


def test_an_idempotency_key_makes_a_retry_safe(api, served, refused):
    terms, lost = (
        {"payment_intent": api.payment_intents.create(PAID).id, "amount": 100},
        ["timeout_after_commit"],
    )

    async def failing(live, call):
        call.fault = lost.pop() if lost else None
        return live.perform(call, 0)

    served.world.failing, key = failing, {"idempotency_key": "case-7"}
    refused(api.refunds.create, terms, key, status=504)
    again = api.refunds.create(terms, key)
    assert again.last_response.headers["Idempotent-Replayed"] == "true"
    assert [call.body.get("error") for call in served.events("call")[-2:]] == [None, "idempotent_replay"]
    assert refused(api.refunds.create, terms | {"amount": 200}, key).type == "idempotency_error"
    assert [one.id for one in api.refunds.list({"payment_intent": terms["payment_intent"]})] == [again.id]
    served.advance(DAY)
    assert api.refunds.create(terms, key).id != again.id


def test_the_sdk_s_random_keys_leave_the_digest_alone(serve):
    worlds = [serve(TWIN.starter_world()) for _ in range(2)]
    for world in worlds:
        client(world).payment_intents.create(PAID)
    assert digest(worlds[0].events()) == digest(worlds[1].events())


def test_a_dispute_is_answered_once_and_won(api, served, refused):
    (dispute,) = api.disputes.list()
    assert refused(api.refunds.create, {"charge": dispute.charge}).code == "charge_disputed"
    staged = api.disputes.update(dispute.id, {"evidence": {"service_date": "2026-10-09"}, "submit": False})
    assert (staged.status, staged.evidence_details.has_evidence) == ("needs_response", True)
    evidence = {"evidence": {"uncategorized_text": "winning_evidence"}}
    assert api.disputes.update(dispute.id, evidence).status == "under_review"
    refused(api.disputes.update, dispute.id, evidence)
    served.advance(DAY)
    won = api.disputes.retrieve(dispute.id)
    assert (won.status, [one.net for one in won.balance_transactions]) == ("won", [-16_500, 15_000])
    assert api.refunds.create({"charge": dispute.charge}).amount == 15_000


def test_an_unanswered_dispute_is_lost(api, served, refused):
    served.advance(13 * DAY)
    (dispute,) = api.disputes.list()
    assert (dispute.status, dispute.evidence_details.past_due) == ("lost", True)
    refused(api.disputes.close, dispute.id)


def test_lists_page_both_ways_and_searches_filter(api, refused):
    ids = [one.id for one in api.charges.list({"limit": 2}).auto_paging_iter()]
    assert [one.id for one in api.charges.list({"ending_before": ids[4], "limit": 2})] == ids[2:4]
    assert [one.id for one in api.charges.search({"query": "amount>0", "limit": 3}).auto_paging_iter()] == ids
    middle = api.charges.retrieve(ids[3]).created
    assert [one.id for one in api.charges.list({"created": {"gt": middle}})] == ids[:3]
    for query, names in {
        'name:"street health"': ["Pike"],
        'name:"stree"': [],
        "name~'stree' OR email~'HARBOR'": ["Harbor", "Pike"],
        '-metadata["account_manager"]:null': ["Pike"],
        'phone:null -name:"Harbor"': ["Lakeview", "Pike"],
    }.items():
        assert [one.name.split()[0] for one in api.customers.search({"query": query})] == names
    assert [one.amount for one in api.charges.search({"query": 'refunded:"false"'})] == [48_000]
    for query in (
        'name~"ab"',
        "name:Pike",
        'balance:"0"',
        'name:"a" AND name:"b" OR name:"c"',
        'name>"a"',
        "",
    ):
        assert refused(api.customers.search, {"query": query}).param == "query"


def test_any_query_is_read_or_refused():
    chance, outcomes = Random(1), set()
    words = [
        "name",
        "created",
        "metadata[",
        "]",
        ":",
        "~",
        ">=",
        '"abc"',
        "'",
        "7",
        "null",
        " AND ",
        " OR ",
        "-",
        " ",
    ]
    for _ in range(3_000):
        try:
            test = search.parse(
                "".join(chance.choices(words, k=chance.randint(1, 5))), search._FIELDS[Customer]
            )
            outcomes.add(bool(test(Customer(id="cus_1", at_us=0, by_agent=False))))
        except ApiError as error:
            outcomes.add(error.status)
    assert outcomes == {True, False, 400}


@pytest.mark.parametrize(
    ("terms", "options"),
    [({"transfer_group": "a"}, {}), ({"currency": "jpy"}, {}), ({}, {"stripe_account": "acct_1"})],
)
def test_what_is_not_honoured_is_a_gap_and_is_not_retried(served, refused, terms, options):
    refused(client(served, max_network_retries=2).payment_intents.create, PAID | terms, options, status=501)
    (call,) = served.events("call")
    assert (call.body["trouble"], "stripe.charge" in call.body["would_change"]) == ("gap", True)


def test_a_refund_over_mcp(api, served):
    from urllib.request import Request, urlopen

    def use(name, **arguments):
        message = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": name, "arguments": arguments},
        }
        headers = {
            "Authorization": f"Bearer {served.env['STRIPE_API_KEY']}",
            "Content-Type": "application/json",
        }
        headers["Accept"] = "application/json, text/event-stream"
        with urlopen(
            Request(served.env["ANCHA_MCP_STRIPE_URL"], json.dumps(message).encode(), headers)
        ) as reply:
            result = json.load(reply)["result"]
        assert not result["isError"], result
        return json.loads(result["content"][0]["text"])

    (laura,) = use("list_customers", email="laura@pikestreet.example")
    (payment,) = use("list_payment_intents", customer=laura["id"], limit=1)
    assert (
        api.refunds.retrieve(use("create_refund", payment_intent=payment["id"], amount=900)["id"]).amount
        == 900
    )
    invoice = use("create_invoice", customer=laura["id"], days_until_due=9)["id"]
    use("create_invoice_item", customer=laura["id"], invoice=invoice, price=served.id_of("stripe_session"))
    assert use("finalize_invoice", invoice=invoice)["amount_due"] == 24_000
    assert use("cancel_subscription", subscription=served.id_of("stripe_harbor_plan"))["status"] == "canceled"


def test_the_spec_that_is_read_from_the_sdk_finds_faults(api):
    from tests.twins.stripe.sdk_spec import document

    validator = document().validator.evolve(schema={"$ref": "#/definitions/Charge"})
    charge = json.loads(api.charges.list().last_response.body)["data"][0]
    assert validator.is_valid(charge)
    wrong = [
        charge | one for one in ({"invoice": None}, {"amount": "1"}, {"status": "paid"}, {"outcome": {}})
    ]
    assert not any(map(validator.is_valid, wrong))
