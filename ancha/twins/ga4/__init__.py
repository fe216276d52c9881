"""Google Analytics 4: reports on the traffic that the world's sources and ad tools send."""

from pathlib import Path

from ancha.twins.ga4 import records, shapes
from ancha.twins.kit.tool import Tool

TOOL = Tool(
    key="ga4",
    title="Google Analytics 4",
    seed=shapes.Ga4Seed,
    records=(records.Property, records.Source),
    actions={"ga4.change_traffic": shapes.ChangeTraffic},
    hosts={
        "analyticsdata.googleapis.com": "",
        "analyticsadmin.googleapis.com": "",
        "oauth2.googleapis.com": "",
    },
    variables={
        "GA4_DATA_API_URL": "the Data API's address",
        "GA4_ADMIN_API_URL": "the Admin API's address",
        "GA4_PROPERTY_ID": "the property's number",
        "GA4_ACCESS_TOKEN": "a bearer token, which opens every Google tool in the world",
        "GA4_TOKEN_URI": "where a refresh token is exchanged",
        "GA4_CLIENT_ID": "the OAuth client",
        "GA4_CLIENT_SECRET": "its secret",
        "GA4_REFRESH_TOKEN": "its refresh token",
    },
    url_variable="GA4_DATA_API_URL",
    key_variable="GA4_ACCESS_TOKEN",
    twin_name="ancha.twins.ga4.twin:Ga4Twin",
    routes_file=Path(__file__).with_name("routes.txt"),
    changes={
        f"analyticsadmin.{name}": (records.Property,)
        for name in ("properties.create", "properties.patch", "properties.delete", "accounts.delete")
    },
    fidelity=(
        "Tested through Google's Python client, with replies checked against its discovery documents; "
        "not compared with the live service."
    ),
)
