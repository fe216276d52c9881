"""OpenAI's Advertiser API, for ads in ChatGPT."""

from pathlib import Path

from ancha.twins.chatgpt_ads import records, shapes
from ancha.twins.kit.tool import Tool

TOOL = Tool(
    key="chatgpt-ads",
    title="ChatGPT Ads",
    seed=shapes.ChatGptAdsSeed,
    records=records.KINDS,
    actions={"chatgpt-ads.change_campaign": shapes.ChangeCampaign},
    hosts={"api.ads.openai.com": ""},
    variables={"OPENAI_ADS_API_URL": "the API's address, with `/v1`", "OPENAI_ADS_API_KEY": "a bearer token"},
    url_variable="OPENAI_ADS_API_URL",
    key_variable="OPENAI_ADS_API_KEY",
    twin_name="ancha.twins.chatgpt_ads.twin:ChatGptAdsTwin",
    routes_file=Path(__file__).with_name("routes.txt"),
    changes={
        "UpdateAdAccount": (records.Account,),
        "UploadImage": (records.Image,),
        **{
            f"{verb}{kind.__name__}Method": (kind, records.Pacing)
            for verb in ("Create", "Update")
            for kind in (records.Campaign, records.AdGroup, records.Ad)
        },
    },
    fidelity="Replies are checked against OpenAI's spec of June 2026; not compared with the live service.",
)
