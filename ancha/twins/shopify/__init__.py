"""Shopify's Admin GraphQL API and webhooks."""

from pathlib import Path

from ancha.twins.kit.tool import Tool
from ancha.twins.shopify import records, shapes

_STOCK = (records.Level, records.Adjustment)
_CATALOG = (records.Product, records.Variant, *_STOCK)
_SALES = (
    records.Order,
    records.Line,
    records.Transaction,
    records.Fulfillment,
    records.Refund,
    records.Level,
)
_RECORDS = (records.Shop, records.User, records.Location, records.Customer, *_CATALOG, *_SALES[:-1])
_VERSIONS = [f"{year}-{month:02}" for year in range(2023, 2028) for month in (1, 4, 7, 10)]

TOOL = Tool(
    key="shopify",
    title="Shopify",
    seed=shapes.ShopifySeed,
    records=_RECORDS,
    account=records.User,
    actions={
        "shopify.place_order": shapes.PlaceOrder,
        "shopify.cancel_order": shapes.CancelOrder,
        "shopify.fulfill_order": shapes.FulfillOrder,
        "shopify.set_stock": shapes.SetStock,
    },
    hosts={"{shop}.myshopify.com": ""},
    fronts={
        f"/admin/api/{one}/graphql.json": "ancha.twins.shopify.twin:answer"
        for one in (*_VERSIONS, "unstable")
    },
    variables={
        "SHOPIFY_API_URL": "what comes before /graphql.json",
        "SHOPIFY_SHOP_DOMAIN": "the shop's own host name, for a sealed run",
        "SHOPIFY_ACCESS_TOKEN": "the app's access token",
        "SHOPIFY_API_SECRET": "what webhooks are signed with",
    },
    key_variable="SHOPIFY_ACCESS_TOKEN",
    twin_name="ancha.twins.shopify.twin:ShopifyTwin",
    routes_file=Path(__file__).with_name("routes.txt"),
    changes={
        **dict.fromkeys(("product", "inventory"), _CATALOG),
        **dict.fromkeys(("order", "draftOrder"), (*_SALES, records.Customer)),
        **dict.fromkeys(
            ("fulfillment", "refund", "return", "reverse", "transaction", "subscriptionBilling"), _SALES
        ),
        "customer": (records.Customer, records.Order),
        "location": (records.Location, *_STOCK),
        "tags": (records.Product, records.Customer, records.Order),
        "bulk": _RECORDS,
        **dict.fromkeys(("removeFromReturn", "paymentScheduleCapture", "shippingLabelPurchase"), _SALES),
        **dict.fromkeys(("giftCardProductSet", "combinedListingUpdate", "publishable"), _CATALOG),
        **dict.fromkeys(("companyCreate", "companyContact"), (records.Customer,)),
    },
    fidelity=(
        "Tested through Shopify's Python SDK, with its names and types checked against the Admin API's "
        "schema; not compared with the live service."
    ),
)
