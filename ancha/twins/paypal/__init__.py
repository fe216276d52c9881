"""PayPal's REST API and webhooks."""

from pathlib import Path

from ancha.twins.kit.tool import Tool
from ancha.twins.paypal import records, shapes

_PAYMENTS = (records.Order, records.Authorization, records.Capture, records.Refund)

TOOL = Tool(
    key="paypal",
    title="PayPal",
    seed=shapes.PayPalSeed,
    records=(records.User, *_PAYMENTS, records.Invoice, records.Dispute, records.Note, records.Receipt),
    account=records.User,
    actions={
        "paypal.approve_order": shapes.ApproveOrder,
        "paypal.pay_invoice": shapes.PayInvoice,
        "paypal.open_dispute": shapes.OpenDispute,
        "paypal.close_dispute": shapes.CloseDispute,
    },
    hosts={f"{name}{site}.paypal.com": "" for site in ("", ".sandbox") for name in ("api-m", "api", "mcp")},
    fronts={"/mcp": "ancha.twins.paypal.mcp.toolkit:server"},
    variables={
        "PAYPAL_API_URL": "the API's address",
        "PAYPAL_CLIENT_ID": "the app's client id",
        "PAYPAL_CLIENT_SECRET": "its secret",
        "PAYPAL_ACCESS_TOKEN": "the token that those two get",
        "PAYPAL_WEBHOOK_ID": "for checking a webhook",
    },
    key_variable="PAYPAL_ACCESS_TOKEN",
    twin_name="ancha.twins.paypal.twin:PayPalTwin",
    routes_file=Path(__file__).with_name("routes.txt"),
    changes={
        **dict.fromkeys(("orders", "authorizations", "captures"), _PAYMENTS),
        "subscriptions": (records.Capture,),
        "invoices": (records.Invoice, records.Note),
        "disputes": (records.Dispute, records.Note, records.Capture, records.Refund),
    },
    fidelity=(
        "Tested through PayPal's TypeScript SDK and plain HTTP, with replies checked against its OpenAPI "
        "documents; not compared with the live service."
    ),
)
