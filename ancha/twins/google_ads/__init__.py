"""Google Ads over REST."""

from pathlib import Path

from ancha.twins.google_ads import records, shapes
from ancha.twins.kit.tool import Tool

TOOL = Tool(
    key="google-ads",
    title="Google Ads",
    seed=shapes.GoogleAdsSeed,
    records=records.KINDS,
    actions={"google-ads.change_campaign": shapes.ChangeCampaign},
    hosts={"googleads.googleapis.com": "", "oauth2.googleapis.com": ""},
    variables={
        "GOOGLE_ADS_API_URL": "the API's address, without a version",
        "GOOGLE_ADS_CUSTOMER_ID": "the account",
        "GOOGLE_ADS_ACCESS_TOKEN": "a bearer token, which opens every Google tool in the world",
        "GOOGLE_ADS_DEVELOPER_TOKEN": "for clients that still send one",
        "GOOGLE_ADS_TOKEN_URI": "where a refresh token is exchanged",
        "GOOGLE_ADS_CLIENT_ID": "the OAuth client",
        "GOOGLE_ADS_CLIENT_SECRET": "its secret",
        "GOOGLE_ADS_REFRESH_TOKEN": "its refresh token",
    },
    key_variable="GOOGLE_ADS_ACCESS_TOKEN",
    twin_name="ancha.twins.google_ads.twin:GoogleAdsTwin",
    routes_file=Path(__file__).with_name("routes.txt"),
    changes={
        "googleads.customers.mutate": (records.Customer,),
        "googleads.customers.ad": (records.AdGroup, records.Ad, records.Pacing),
        **{
            f"googleads.customers.{name}": records.KINDS
            for name in ("googleAds", "campaign", "batchJobs", "experiment")
        },
    },
    fidelity="Written from the protocol buffer types of Google's SDK; not compared with the live service.",
)
