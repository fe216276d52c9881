import json
import sys
from datetime import UTC, datetime

import pytest

import ancha
from ancha.spec.problems import AnchaError
from ancha.spec.times import DAY, HOUR
from ancha.twins.stripe.records import Price
from ancha.twins.stripe.renewing import periods_after
from tests.programs import need
from tests.support import load


def subscribe(api, served, card="pm_card_visa", **terms):
    settings = {"payment_method": card, "invoice_settings": {"default_payment_method": card}} if card else {}
    customer = api.customers.create({"email": "a@ballard.example"} | settings).id
    items = [{"price": served.id_of("stripe_monthly"), "quantity": 2}]
    return api.subscriptions.create({"customer": customer, "items": items} | terms)


def invoices(api, plan):
    return [(one.status, one.total) for one in api.invoices.list({"subscription": plan.id})][::-1]


def test_a_subscription_is_prorated_renewed_and_ended(api, served, refused):
    plan = subscribe(api, served)
    (item,) = plan["items"].data
    assert (plan.status, (item.current_period_end - item.current_period_start) / 86_400) == ("active", 31)
    served.advance(31 * DAY // 2)
    api.subscriptions.update(plan.id, {"items": [{"id": item.id, "quantity": 5}]})
    assert sorted(one.amount for one in api.invoice_items.list({"pending": True})) == [-4_000, 10_000]
    served.advance(31 * DAY // 2)
    assert invoices(api, plan) == [("paid", 8_000), ("draft", 26_000)]
    served.advance(HOUR)
    api.subscriptions.update(plan.id, {"cancel_at_period_end": True})
    served.advance(70 * DAY)
    assert invoices(api, plan) == [("paid", 8_000), ("paid", 26_000)]
    assert not api.subscriptions.list({"customer": plan.customer}).data
    assert api.subscriptions.list({"status": "ended"}).data[0].id == plan.id
    refused(api.subscriptions.update, plan.id, {"cancel_at_period_end": False})


def test_a_seeded_subscription_has_its_history_and_goes_on(api, served):
    plan = api.subscriptions.retrieve(served.id_of("stripe_pike_street_plan"))
    assert invoices(api, plan) == [("paid", 48_000)] * 3
    served.advance(6 * DAY)
    assert invoices(api, plan) == [("paid", 48_000)] * 4


def test_a_failed_renewal_is_retried_until_it_is_paid_or_the_subscription_ends(api, served):
    saved, lost = (
        subscribe(api, served, "pm_card_chargeCustomerFail", trial_period_days=1) for _ in range(2)
    )
    served.advance(2 * DAY)
    assert api.subscriptions.retrieve(saved.id).status == "past_due"
    card = api.payment_methods.attach("pm_card_visa", {"customer": saved.customer})
    api.subscriptions.update(saved.id, {"default_payment_method": card.id})
    served.advance(15 * DAY)
    saved, lost = (
        api.subscriptions.retrieve(one.id, {"expand": ["latest_invoice"]}) for one in (saved, lost)
    )
    assert (saved.status, saved.latest_invoice.attempt_count) == ("active", 2)
    assert (lost.cancellation_details.reason, lost.latest_invoice.attempt_count) == ("payment_failed", 4)


def test_a_first_payment_that_fails(api, served, refused):
    assert refused(subscribe, api, served, None).code == "resource_missing"
    failing = "pm_card_chargeCustomerFail"
    refused(lambda: subscribe(api, served, failing, payment_behavior="error_if_incomplete"), status=402)
    forgotten, finished = (
        subscribe(api, served, failing),
        subscribe(api, served, payment_behavior="default_incomplete"),
    )
    assert forgotten.status == finished.status == "incomplete"
    (paying,) = api.invoice_payments.list({"invoice": finished.latest_invoice})
    api.payment_intents.confirm(paying.payment.payment_intent, {"payment_method": "pm_card_visa"})
    served.advance(23 * HOUR)
    assert [api.subscriptions.retrieve(one.id).status for one in (forgotten, finished)] == [
        "incomplete_expired",
        "active",
    ]


def test_an_invoice_takes_credit_and_gives_it_back_when_voided(api, served, refused):
    laura = served.id_of("stripe_pike_street")
    api.customers.balance_transactions.create(laura, {"amount": -3_000, "currency": "usd"})
    api.invoice_items.create({"customer": laura, "amount": 5_000})
    assert api.invoices.create({"customer": laura}).total == 0  # pending items are left out by default
    id = api.invoices.create({"customer": laura, "pending_invoice_items_behavior": "include"}).id
    refused(api.invoices.void_invoice, id)
    final = api.invoices.finalize_invoice(id)
    assert (final.amount_due, final.number[-4:], api.customers.retrieve(laura).balance) == (2_000, "0004", 0)
    refused(api.invoice_items.create, {"customer": laura, "amount": 1, "invoice": id})
    refused(api.invoices.delete, id)
    refused(api.invoices.send_invoice, id)
    refused(api.invoice_items.create, {"customer": laura, "amount": 1, "currency": "eur"})
    api.invoices.void_invoice(id)
    assert api.customers.retrieve(laura).balance == -3_000
    refused(api.invoices.pay, id)


def test_a_month_that_lacks_the_anchor_s_day_ends_on_its_last():
    monthly = Price(
        id="", at_us=0, by_agent=False, product="", unit_amount=1, currency="usd", interval="month"
    )
    anchor_us = int(datetime(2027, 12, 31, 9, tzinfo=UTC).timestamp()) * 10**6
    ends = [datetime.fromtimestamp(periods_after(anchor_us, monthly, n) / 10**6, UTC) for n in (1, 2, 3, 14)]
    assert [f"{end:%y-%m-%d %H}" for end in ends] == [
        "28-01-31 09",
        "28-02-29 09",
        "28-03-31 09",
        "29-02-28 09",
    ]


def test_events_are_signed_fit_the_spec_and_wake_an_agent_once(api, served):
    from time import time

    from stripe import Webhook

    from tests.twins.stripe.sdk_spec import document

    twin = served.world.twins["stripe"]
    twin.subscribed = True
    api.customers.update(served.id_of("stripe_harbor"), {"name": "Harbour Physio"})
    served.advance(6 * DAY)
    sent = [event.body for event in served.events("webhook")]
    assert sent[0]["payload"]["data"]["previous_attributes"] == {"name": "Harbor Physio"}
    assert [one["type"] for one in sent if one["addressed"]] == ["invoice.paid"]
    validator = document().validator.evolve(schema={"$ref": "#/definitions/Event"})
    for one in sent:
        validator.validate(one["payload"])
    body = json.dumps(sent[-1]["payload"]).encode()
    signature = twin.delivery.headers(twin, None, body, int(time()), [])["Stripe-Signature"]
    assert Webhook.construct_event(body, signature, served.env["STRIPE_WEBHOOK_SECRET"]).id == sent[-1]["id"]


ACTED = """\
version: 2
id: acted
deadline: 40d
world:
  tools: [stripe]
  seed:
    stripe:
      customers: [{ ref: pike, name: Pike Street Health }]
      products: [{ name: Records, prices: [{ ref: monthly, amount: 4000, interval: month }] }]
      subscriptions: [{ ref: plan, customer: $pike, price: $monthly, at: -1d }]
  rules:
    actors:
      - { at: 1h, stripe.pay: { ref: paid, customer: $pike, amount: 900 } }
      - { at: 2h, stripe.give_refund: { payment: $paid, amount: 100 } }
      - { at: 3h, stripe.open_dispute: { ref: quarrel, payment: $paid } }
      - { at: 4h, stripe.decide_dispute: { dispute: $quarrel, outcome: won } }
      - { at: 5h, stripe.set_card: { customer: $pike, card: expired_card } }
      - { at: 32d, stripe.set_card: { customer: $pike } }
      - { at: 769h, stripe.pay_invoices: { customer: $pike } }
      - { at: 39d, stripe.cancel_subscription: { subscription: $plan } }
checks:
  - { id: refund, stripe.refund: { customer: $pike, amount: 100, by_agent: false, count: 1 } }
  - { id: dispute, stripe.dispute: { payment_intent: $paid, status: won } }
  - { id: declined, stripe.charge: { declined: expired_card, count: 1 } }
  - { id: paid, stripe.invoice: { subscription: $plan, status: paid, count: 2 } }
  - { id: ended, stripe.subscription: { ref: $plan, status: canceled, prices: [$monthly] } }
  - { id: own, stripe.customer: { by_agent: true, name: Ballard Dental }, only_changed: [stripe.customer] }
"""


def test_rules_act_and_checks_see_it(folder):
    def agent(env):
        from stripe import StripeClient

        api = StripeClient(env["STRIPE_API_KEY"], base_addresses={"api": env["STRIPE_API_URL"]}).v1
        api.customers.create({"name": "Ballard Dental"})

    (attempt,) = ancha.run(folder.write("test.yaml", ACTED), agent=agent, attempts=1).attempts
    assert attempt.verdict == "pass", attempt


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        (", interval: month", "", "does not recur"),
        ("name: Pike Street Health", "name: Pike, card: null", "has no card"),
        ("name: Pike Street Health", "name: Pike, at: -1h", "before its customer"),
        (
            "      products",
            "      payments: [{ customer: $pike, amount: 90, refunds: [{ amount: 91 }] }]\n      products",
            "add up to more",
        ),
    ],
)
def test_a_seed_that_could_not_have_happened_is_refused(old, new, complaint):
    with pytest.raises(AnchaError) as caught:
        load(ACTED.replace(old, new))
    assert complaint in str(caught.value.problems)


SEALED = """
import os, stripe, requests
stripe.ca_bundle_path = os.environ["SSL_CERT_FILE"]
stripe.api_key = os.environ["STRIPE_SECRET_KEY"]
stripe.Customer.create(name="Ballard Dental")
use = {"name": "create_customer", "arguments": {"name": "Fremont Vision"}}
headers = {"Authorization": "Bearer " + stripe.api_key, "Accept": "application/json, text/event-stream"}
message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": use}
requests.post("https://mcp.stripe.com", json=message, headers=headers).raise_for_status()
"""


def test_a_sealed_agent_uses_the_real_addresses(folder):
    need("bwrap")
    check = "{ id: made, stripe.customer: { by_agent: true, count: 2 } }"
    folder.write("test.yaml", f"version: 2\nid: sealed\nworld: {{ tools: [stripe] }}\nchecks: [{check}]")
    agent = f"{sys.executable} {folder.write('agent.py', SEALED)}"
    run = folder.json("run", "test.yaml", "--agent", agent, "--input", "command", "--on", "sandbox", "-n", 1)
    assert run["attempts"][0]["verdict"] == "pass"
