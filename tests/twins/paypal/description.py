import tarfile

from ancha.twins.paypal import shapes
from benchmarks.fidelity.documents import openapi
from benchmarks.fidelity.sources import contract
from tests.twins.describing import Ask, Description, body

FILES = (
    "checkout_orders_v2",
    "payments_payment_v2",
    "invoicing_v2",
    "customer_disputes_v1",
    "notifications_webhooks_v1",
)
INVOICES, ORDERS, DISPUTES = "/v2/invoicing/invoices", "/v2/checkout/orders", "/v1/customer/disputes"


def usd(value):
    return {"currency_code": "USD", "value": value}


INVOICE = {
    "detail": {"currency_code": "USD", "payment_term": {"term_type": "NET_10"}},
    "primary_recipients": [{"billing_info": {"email_address": "laura@pikestreet.example"}}],
    "items": [
        {
            "name": "Training",
            "quantity": "1.5",
            "unit_amount": usd("33.33"),
            "discount": {"percent": "10"},
            "tax": {"name": "Sales tax", "percent": "10.25"},
        }
    ],
}
TAX = {"name": "Sales tax", "percent": "7.25"}
LINES = {"address_line_1": "52 Dock Street", "admin_area_2": "Tacoma", "admin_area_1": "WA"}
PARTY = {
    "name": {"given_name": "Laura", "surname": "Pike"},
    "address": LINES | {"address_line_2": "Floor 2", "postal_code": "98402", "country_code": "US"},
}
REACHED = PARTY | {"phones": [{"country_code": "001", "national_number": "2065550100", "phone_type": "HOME"}]}
# Every part of an invoice. Its amounts are those of the worked example in PayPal's reference.
FULL_INVOICE = {
    "detail": INVOICE["detail"] | {"reference": "PO 7", "note": "Thanks", "term": "No returns", "memo": "Q4"},
    "invoicer": REACHED
    | {"email_address": "billing@acme.example", "website": "https://acme.example", "tax_id": "91-1"}
    | {"logo_url": "https://acme.example/logo.png", "additional_notes": "Weekdays"},
    "primary_recipients": [
        {
            "billing_info": REACHED
            | {"email_address": "laura@pikestreet.example", "additional_info_value": "A"},
            "shipping_info": PARTY,
        }
    ],
    "items": [
        {"name": name, "description": name, "quantity": "1", "unit_amount": usd(price), "tax": TAX}
        | {"discount": discount, "unit_of_measure": "QUANTITY"}
        for name, price, discount in (
            ("Binder", "50", {"percent": "5"}),
            ("Tabs", "10", {"amount": usd("5")}),
        )
    ],
    "configuration": {
        "partial_payment": {"allow_partial_payment": True, "minimum_amount_due": usd("20.00")},
        "allow_tip": True,
        "tax_calculated_after_discount": True,
        "tax_inclusive": False,
        "template_id": "TEMP-1",
    },
    "amount": {
        "breakdown": {
            "custom": {"label": "Packing", "amount": usd("10.00")},
            "shipping": {"amount": usd("10.00"), "tax": TAX},
            "discount": {"invoice_discount": {"percent": "5"}},
        }
    },
}


class Merchant:
    def __init__(self, served):
        self.served = served

    def __call__(self, path, json=None, method="POST", **headers):
        ask = Ask(method, path, body=json, headers={"Prefer": "return=representation"} | headers)
        (reply,) = TWIN.send(self.served, ask)
        return body(reply) if reply.body else None

    def get(self, path):
        return self(path, method="GET")

    def act(self, action):
        self.served.act("paypal", "laura", lambda ctx: ctx.twin.api.actions[type(action)](ctx, action))

    def approved(self, intent):
        order = self(ORDERS, {"intent": intent, "purchase_units": [{"amount": usd("100.00")}]})
        self.act(shapes.ApproveOrder(user="laura"))
        return f"{ORDERS}/{order['id']}"

    def held(self):
        payments = self(self.approved("AUTHORIZE") + "/authorize")["purchase_units"][0]["payments"]
        return f"/v2/payments/authorizations/{payments['authorizations'][0]['id']}"

    def invoice(self, **detail):
        return f"{INVOICES}/{self(INVOICES, INVOICE | {'detail': INVOICE['detail'] | detail})['id']}"


def tour(served):
    pay = Merchant(served)
    pay(f"{(order := pay.approved('CAPTURE'))}/capture")
    pay.get(order)
    pay.get(held := pay.held())
    pay.get(capture := f"/v2/payments/captures/{pay(held + '/capture', {'amount': usd('40')})['id']}")
    pay(held + "/void")
    pay.get(f"/v2/payments/refunds/{pay(capture + '/refund', {'note_to_payer': 'Sorry'})['id']}")
    pay("/v2/invoicing/generate-next-invoice-number")
    pay.get(invoice := pay.invoice())
    pay(invoice, INVOICE, "PUT")
    pay(INVOICES, FULL_INVOICE)
    for move in ("send", "remind"):
        pay(f"{invoice}/{move}", {"note": "Thank you"})
    for move in ("payments", "refunds"):
        pay(f"{invoice}/{move}", {"method": "CHECK", "amount": usd("5.00")})
    pay(pay.invoice(), method="DELETE")
    pay(f"{INVOICES}/{served.id_of('paypal_overdue')}/cancel", {})
    pay.get(INVOICES)
    pay("/v2/invoicing/search-invoices", {"status": ["PAID"]})
    pay.get(DISPUTES)
    pay.get(first := f"{DISPUTES}/{served.id_of('paypal_binders_dispute')}")
    pay(first + "/send-message", {"message": "They are on their way."})
    pay(first + "/make-offer", {"note": "For the wait", "offer_type": "REFUND", "offer_amount": usd("10.00")})
    pay(first + "/accept-claim", {"note": "They were lost."})
    for move, json in (
        ("provide-evidence", {"evidences": [{"evidence_type": "OTHER", "notes": "Attended"}]}),
        ("escalate", {"note": "No"}),
    ):
        pay.act(shapes.OpenDispute(capture="paypal_webinar", user="laura", ref=move))
        pay.get(dispute := f"{DISPUTES}/{served.id_of(move)}")
        pay(f"{dispute}/{move}", json)
        pay.act(shapes.CloseDispute(dispute=move, outcome="seller"))
    names = ("transmission_id", "transmission_time", "transmission_sig", "webhook_id")
    pay("/v1/notifications/verify-webhook-signature", dict.fromkeys(names, "x") | {"webhook_event": {}})
    secret = {
        "client_id": served.env["PAYPAL_CLIENT_ID"],
        "client_secret": served.env["PAYPAL_CLIENT_SECRET"],
    }
    pay("/v1/oauth2/token", secret | {"grant_type": "client_credentials"})


def documents(files=FILES):
    with tarfile.open(contract("paypal/openapi.tar.gz")) as archive:
        return [openapi(archive.extractfile(f"{name}.json").read()) for name in files]


def grow(seed, count):
    seed["invoices"] += [
        {"payer": "$paypal_laura", "amount_cents": 100 + n, "description": "Support"} for n in range(count)
    ]


def read(reply):
    page = body(reply)
    following = [one["href"] for one in page["links"] if one["rel"] == "next"]
    return [one["id"] for one in page["items"]], following[0].split("page=")[1].split("&")[
        0
    ] if following else None


TWIN = Description(
    key="paypal",
    headers=lambda env, ask: {"Authorization": f"Bearer {env['PAYPAL_ACCESS_TOKEN']}"},
    grow=grow,
    page=lambda page, size: Ask("GET", INVOICES, {"page": page or 1, "page_size": size}),
    read=read,
    search=Ask("POST", "/v2/invoicing/search-invoices", body={"invoice_number": "017", "status": ["SENT"]}),
    is_error=lambda reply: body(reply)["name"] and body(reply)["debug_id"],
    errata={
        r"issue: '(MALFORMED_REQUEST_JSON|MISSING_REQUIRED_PARAMETER)' is not in": (
            "some operations list no issue for a body that is broken, or that lacks what they require"
        )
    },
    tour=tour,
    documents=documents,
    source="PayPal's OpenAPI documents of February 2024",
)
