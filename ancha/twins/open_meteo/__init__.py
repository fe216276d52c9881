"""Open-Meteo's weather and geocoding APIs."""

from pathlib import Path

from ancha.twins.kit.tool import Tool
from ancha.twins.open_meteo import records, shapes

_SERVICES = ("archive", "geocoding", "air-quality", "marine", "flood", "climate", "seasonal", "ensemble")

TOOL = Tool(
    key="open-meteo",
    title="Open-Meteo",
    seed=shapes.OpenMeteoSeed,
    records=(records.Place, records.Weather),
    actions={"open-meteo.set_weather": shapes.SetWeather},
    hosts={
        f"{plan}{service}api.open-meteo.com": ""
        for plan in ("", "customer-")
        for service in ("", *(f"{name}-" for name in _SERVICES))
    },
    variables={
        "OPEN_METEO_API_URL": "the address of `/v1/forecast` and `/v1/elevation`",
        "OPEN_METEO_ARCHIVE_URL": "that of `/v1/archive`",
        "OPEN_METEO_GEOCODING_URL": "that of `/v1/search` and `/v1/get`",
        "OPEN_METEO_API_KEY": "an `apikey`, which no call needs",
    },
    twin_name="ancha.twins.open_meteo.twin:OpenMeteoTwin",
    routes_file=Path(__file__).with_name("routes.txt"),
    fidelity=(
        "Tested through Open-Meteo's Python SDK, with JSON checked against its specs; "
        "not compared with the live service."
    ),
)
