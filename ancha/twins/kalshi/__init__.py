"""Kalshi's Trade API."""

from pathlib import Path

from ancha.twins.kalshi import records, shapes
from ancha.twins.kit.tool import Tool

_TRADING = (records.Portfolio, records.Order, records.Trade, records.Fill, records.Position)

TOOL = Tool(
    key="kalshi",
    title="Kalshi",
    seed=shapes.KalshiSeed,
    records=(records.Event, records.Market, *_TRADING, records.Settlement),
    actions={
        "kalshi.bid": shapes.PlaceBid,
        "kalshi.set_status": shapes.SetStatus,
        "kalshi.settle": shapes.Settle,
    },
    is_alive=True,
    hosts=dict.fromkeys(("api.elections.kalshi.com", "external-api.kalshi.com", "demo-api.kalshi.co"), ""),
    variables={
        "KALSHI_API_URL": "the API's address",
        "KALSHI_API_KEY_ID": "the id of the agent's key",
        "KALSHI_PRIVATE_KEY": "that key, as PEM text",
    },
    key_variable="KALSHI_API_KEY_ID",
    twin_name="ancha.twins.kalshi.twin:KalshiTwin",
    routes_file=Path(__file__).with_name("routes.txt"),
    changes=dict.fromkeys(
        (
            *(
                "CreateOrder",
                "CancelOrder",
                "CancelAll",
                "AmendOrder",
                "DecreaseOrder",
                "Batch",
                "DeleteOrderGroup",
            ),
            *(
                "TriggerOrderGroup",
                "UpdateOrderGroup",
                "AcceptQuote",
                "ConfirmQuote",
                "ApplySubaccountTransfer",
            ),
        ),
        _TRADING,
    ),
    fidelity=(
        "Tested through Kalshi's TypeScript SDK, with replies checked against its OpenAPI document; not "
        "compared with the live service."
    ),
)
