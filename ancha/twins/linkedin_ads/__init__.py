"""LinkedIn's Marketing API."""

from pathlib import Path

from ancha.twins.kit.tool import Tool
from ancha.twins.linkedin_ads import records, shapes

TOOL = Tool(
    key="linkedin-ads",
    title="LinkedIn Ads",
    seed=shapes.LinkedInSeed,
    records=records.KINDS,
    actions={"linkedin-ads.change_campaign": shapes.ChangeCampaign},
    hosts={"api.linkedin.com": "", "www.linkedin.com": ""},
    variables={
        "LINKEDIN_API_URL": "the API's address, without `/rest`",
        "LINKEDIN_AD_ACCOUNT_ID": "the seed's ad account",
        "LINKEDIN_ACCESS_TOKEN": "a bearer token",
        "LINKEDIN_TOKEN_URI": "where a refresh token is exchanged",
        "LINKEDIN_CLIENT_ID": "the OAuth client",
        "LINKEDIN_CLIENT_SECRET": "its secret",
        "LINKEDIN_REFRESH_TOKEN": "its refresh token",
    },
    url_variable="LINKEDIN_API_URL",
    key_variable="LINKEDIN_ACCESS_TOKEN",
    twin_name="ancha.twins.linkedin_ads.twin:LinkedInTwin",
    routes_file=Path(__file__).with_name("routes.txt"),
    changes={
        "adAccounts.": records.KINDS,
        "adCampaignGroups.": (records.Group, records.Campaign, records.Creative, records.Pacing),
        "adCampaigns.": (records.Campaign, records.Creative, records.Pacing),
        "creatives.": (records.Creative, records.Pacing),
    },
    fidelity="Written from LinkedIn's docs and tested through its SDK; not compared with the live service.",
)
