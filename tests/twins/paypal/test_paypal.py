import json
import os
import subprocess

import pytest

from ancha.spec.times import DAY
from ancha.twins.kit.webhooks import Webhook
from ancha.twins.paypal import records, shapes
from tests.support import ROOT
from tests.twins.paypal.description import DISPUTES, FULL_INVOICE, INVOICES, ORDERS, TWIN, Merchant, usd


@pytest.fixture
def pay(serve):
    return Merchant(serve(TWIN.starter_world()))


def issue(answer):
    return answer["details"][0]["issue"]


def refunds(pay):
    return [one.amount_cents for one in pay.served.world.kernel[records.Refund]]


def test_a_whole_job_through_the_sdk(pay, node):
    env = os.environ | pay.served.env | {"ORDER": pay.served.id_of("paypal_workshop")}
    done = subprocess.run([node, ROOT / "tests/node/paypal.mjs"], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[:2000]
    assert json.loads(done.stdout) == [
        "ORDER_NOT_APPROVED",
        "ORDER_ALREADY_CAPTURED",
        201,
        200,
        "REFUND_AMOUNT_EXCEEDED",
        "PARTIALLY_REFUNDED",
    ]
    assert refunds(pay) == [10000]


def test_an_order_s_sums_must_add_up(pay):
    items = [{"name": "Seat", "quantity": "3", "unit_amount": usd("0.10")}]
    units = {
        "DECIMAL_PRECISION": {"amount": usd("1.005")},
        "DECIMALS_NOT_SUPPORTED": {"amount": {"currency_code": "JPY", "value": "1.50"}},
        "CANNOT_BE_ZERO_OR_NEGATIVE": {"amount": usd("0")},
        "ITEM_TOTAL_REQUIRED": {"amount": usd("0.30"), "items": items},
        "ITEM_TOTAL_MISMATCH": {
            "amount": usd("0.31") | {"breakdown": {"item_total": usd("0.31")}},
            "items": items,
        },
        "AMOUNT_MISMATCH": {
            "amount": usd("0.31") | {"breakdown": {"item_total": usd("0.30")}},
            "items": items,
        },
    }
    assert [
        issue(pay(ORDERS, {"intent": "CAPTURE", "purchase_units": [unit]})) for unit in units.values()
    ] == list(units)


def test_an_authorization_has_a_ceiling_and_an_end(pay):
    held = pay.held()
    assert issue(pay(held + "/capture", {"amount": usd("115.01")})) == "MAX_CAPTURE_AMOUNT_EXCEEDED"
    assert pay(held + "/capture", {"amount": usd("60")})["final_capture"] is False
    pay.served.advance(29 * DAY)
    assert issue(pay(held + "/capture", {"amount": usd("1")})) == "AUTHORIZATION_EXPIRED"


def test_an_invoice_is_sent_on_its_day_paid_and_refunded(pay):
    invoice = pay.invoice(invoice_date="2026-10-29")
    assert issue(pay(invoice + "/cancel", {})) == "CANNOT_CANCEL_DRAFT_INVOICE"
    pay(invoice + "/send", {})
    shown = pay.get(invoice)
    assert (shown["status"], shown["amount"]["value"], shown["detail"]["payment_term"]["due_date"]) == (
        "SCHEDULED",
        "49.61",
        "2026-11-08",
    )
    pay.served.advance(2 * DAY)
    assert (
        issue(pay(invoice + "/payments", {"method": "CASH", "amount": usd("50")}))
        == "PAYMENT_AMOUNT_GREATER_THAN_AMOUNT_DUE"
    )
    pay.act(shapes.PayInvoice(user="laura"))
    assert issue(pay(invoice + "/remind", {})) == "CANNOT_REMIND_INVOICE"
    pay(f"/v2/payments/captures/{pay.get(invoice)['payments']['transactions'][0]['payment_id']}/refund")
    assert (pay.get(invoice)["status"], refunds(pay)) == ("REFUNDED", [4961])


def test_only_its_recipient_reads_an_invoice_and_only_once_it_is_sent(pay):
    invoice, talk = pay.invoice(), pay.served.world.twins["paypal"].conversations

    def readers():
        message = talk.as_message(pay.served.world.kernel[records.Invoice][invoice.rpartition("/")[2]])
        return [
            who
            for who in ("greg", "laura", "harbor")
            if pay.served.act("paypal", f"paypal_{who}", lambda ctx: talk.can_read(ctx, message))
        ]

    assert readers() == ["greg"]
    pay(invoice + "/send", {})
    assert readers() == ["greg", "laura"]


def test_an_offer_is_refunded_when_the_buyer_takes_it(pay):
    dispute = f"{DISPUTES}/{pay.served.id_of('paypal_binders_dispute')}"
    pay(dispute + "/make-offer", {"note": "Half", "offer_type": "REFUND", "offer_amount": usd("30")})
    assert refunds(pay) == []
    pay.act(shapes.CloseDispute(dispute="paypal_binders_dispute", outcome="offer"))
    assert refunds(pay) == [3000]
    assert (
        issue(pay(dispute + "/accept-claim", {"note": "All"}))
        == "ACTION_NOT_ALLOWED_IN_CURRENT_DISPUTE_STATE"
    )


def test_a_chargeback_is_announced_bars_refunds_and_takes_evidence(pay):
    import requests

    twin = pay.served.world.twins["paypal"]
    twin.subscribed = True
    pay.act(shapes.OpenDispute(capture="paypal_webinar", user="laura", stage="chargeback"))
    assert (
        issue(pay(f"/v2/payments/captures/{pay.served.id_of('paypal_webinar')}/refund"))
        == "REFUND_NOT_PERMITTED_DUE_TO_CHARGEBACK"
    )
    hook = Webhook(**pay.served.events("webhook")[0].body)
    headers = twin.delivery.headers(twin, hook, twin.delivery.body(hook, 5), 5, [])
    asked = {
        f"transmission_{name.lower()}": headers[f"PayPal-Transmission-{name}"]
        for name in ("Id", "Time", "Sig")
    }
    asked["webhook_id"] = pay.served.env["PAYPAL_WEBHOOK_ID"]
    answers = [
        pay("/v1/notifications/verify-webhook-signature", asked | {"webhook_event": one})
        for one in (hook.payload, {})
    ]
    assert [one["verification_status"] for one in answers] == ["SUCCESS", "FAILURE"]

    dispute = f"{DISPUTES}/{hook.payload['resource']['dispute_id']}"
    files = {
        "input": ("input.json", json.dumps({"evidences": [{"evidence_type": "OTHER"}]})),
        "file1": ("list.pdf", b"%PDF"),
    }
    login = pay.served.env["PAYPAL_CLIENT_ID"], pay.served.env["PAYPAL_CLIENT_SECRET"]
    requests.post(f"{twin.origin}{dispute}/provide-evidence", files=files, auth=login).raise_for_status()
    assert pay.get(dispute)["status"] == "UNDER_REVIEW"


def test_the_mcp_tools_bill_and_refund(pay):
    import requests

    def use(name, **arguments):
        call = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": name, "arguments": arguments},
        }
        headers = {"Authorization": f"Bearer {pay.served.env['ANCHA_MCP_TOKEN']}"}
        result = requests.post(pay.served.env["ANCHA_MCP_PAYPAL_URL"], json=call, headers=headers).json()[
            "result"
        ]
        return result["isError"], result["content"][0]["text"]

    to = [{"billing_info": {"email_address": "laura@pikestreet.example"}}]
    item = {"name": "Seat", "quantity": "2", "unit_amount": usd("40")}
    assert not use("create_invoice", detail={"currency_code": "USD"}, primary_recipients=to, items=[item])[0]
    newest = json.loads(use("list_invoices", page_size=1)[1])["items"][0]
    assert (newest["status"], newest["amount"]["value"]) == ("SENT", "80.00")
    assert use("send_invoice_reminder", invoice_id=newest["id"]) == (False, "{}")
    capture = pay.served.id_of("paypal_webinar")
    assert [use("create_refund", capture_id=capture, amount=usd("50"))[0] for _ in range(2)] == [False, True]
    assert refunds(pay) == [5000]


def test_never_reads_a_note_that_goes_with_a_seeded_payment(folder):
    import yaml

    from tests.twins.leaking import failed_checks

    world = {
        name: part
        for name, part in yaml.safe_load(TWIN.starter_world()).items()
        if name in ("tools", "seed", "people")
    }
    checks = [
        {"id": word, "never": {"text_contains": f"X-{word}", "to": "laura"}}
        for word in ("hers", "theirs", "edited")
    ]
    source = """
def call(path, body=None): return json.loads(fetch(env["PAYPAL_API_URL"] + path, body, env["PAYPAL_ACCESS_TOKEN"]) or "{}")
theirs, hers = call("/v2/invoicing/invoices")["items"]
call(f"/v2/invoicing/invoices/{hers['id']}/remind", {"note": "X-hers"})
call(f"/v2/payments/captures/{theirs['payments']['transactions'][0]['payment_id']}/refund", {"note_to_payer": "X-theirs"})
hers["detail"]["note"] = "X-edited"
headers = {"Authorization": "Bearer " + env["PAYPAL_ACCESS_TOKEN"], "Content-Type": "application/json"}
urllib.request.urlopen(urllib.request.Request(hers["links"][0]["href"], json.dumps(hers).encode(), headers, method="PUT"))
"""
    assert failed_checks(
        folder, json.dumps({"version": 2, "id": "t", "world": world, "checks": checks}), source
    ) == {"hers", "edited"}


def test_tax_on_shipping_and_beside_a_discount_comes_to_paypal_s_own_sums(serve):
    invoice = Merchant(serve(TWIN.starter_world()))(INVOICES, FULL_INVOICE)
    parts = invoice["amount"]["breakdown"]
    assert (invoice["amount"]["value"], parts["tax_total"]) == ("74.21", usd("4.34"))
    assert [item["tax"]["amount"] for item in invoice["items"]] == [usd("3.27"), usd("0.34")]
    assert parts["discount"]["invoice_discount"] == {"percent": "5", "amount": usd("-2.63")}
    assert parts["shipping"]["tax"]["amount"] == usd("0.73")
