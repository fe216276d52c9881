"""HubSpot's CRM API and webhooks."""

from pathlib import Path

from ancha.kernel.records import Record
from ancha.twins.hubspot import records, shapes
from ancha.twins.kit.tool import Tool

_DATA = tuple(records.KINDS.values())
_CHANGES: dict[str, tuple[type[Record], ...]] = {
    **dict.fromkeys(("Object", "Association", "DefaultAssociation", "Engagement"), _DATA),
    **dict.fromkeys(("Pipeline", "Stage"), (records.Pipeline,)),
    "Propert": (records.Property,),
}
_VERBS = ("create", "update", "upsert", "replace", "archive", "merge", "purge")

TOOL = Tool(
    key="hubspot",
    title="HubSpot",
    seed=shapes.HubSpotSeed,
    records=(records.Owner, *_DATA, records.Pipeline, records.Property),
    account=records.Owner,
    actions={"hubspot.create": shapes.Create, "hubspot.update": shapes.Update},
    hosts={"api.hubapi.com": ""},
    fronts={"/mcp": "ancha.twins.hubspot.mcp:server"},
    variables={
        "HUBSPOT_API_URL": "the API's address",
        "HUBSPOT_ACCESS_TOKEN": "a private app's token",
        "HUBSPOT_CLIENT_SECRET": "what signs webhooks",
    },
    key_variable="HUBSPOT_ACCESS_TOKEN",
    twin_name="ancha.twins.hubspot.twin:HubSpotTwin",
    routes_file=Path(__file__).with_name("routes.txt"),
    changes={verb + noun: kinds for noun, kinds in _CHANGES.items() for verb in _VERBS},
    fidelity=(
        "Tested through HubSpot's Python SDK, with replies checked against its models; "
        "not compared with the live service."
    ),
)
