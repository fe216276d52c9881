"""Open-Meteo's dialect and its seed."""

from collections.abc import Sequence
from typing import ClassVar

from msgspec.structs import asdict

from ancha.twins.kit.accounts import Member
from ancha.twins.kit.credentials import argument
from ancha.twins.kit.dialect import Errors, JsonTwin
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.forms import repeated
from ancha.twins.kit.operations import Context
from ancha.twins.kit.wire import Request
from ancha.twins.open_meteo import TOOL, forecasts  # noqa: F401  (it registers operations)
from ancha.twins.open_meteo.places import Json, api
from ancha.twins.open_meteo.records import Place, Weather
from ancha.twins.open_meteo.shapes import OpenMeteoSeed, SetWeather, WeatherSeed

_LISTS = ("latitude", "longitude", "hourly", "daily", "current", "timezone", "models")

api.public.update(TOOL.routes.values())


def _set(ctx: Context, given: WeatherSeed | SetWeather, offset_us: int) -> None:
    start_us, fields = ctx.step.now + offset_us, asdict(given.conditions)
    fields |= {"place": ctx.named(Place, given.place).id, "end_us": start_us + given.lasts}
    ctx.step.put(Weather(id=str(ctx.step.new_id(Weather.kind)), start_us=start_us, **fields))


@api.action
def set_weather(ctx: Context, given: SetWeather) -> None:
    _set(ctx, given, given.begins_in)


class OpenMeteoTwin(JsonTwin):
    tool = TOOL
    api = api
    errors: ClassVar[Errors] = {
        "rate_limit": (
            429,
            "rate_limited",
            "Minutely API request limit exceeded. Please try again in one minute.",
        ),
    }

    def plant(self, ctx: Context, seed: OpenMeteoSeed, cast: Sequence[Member]) -> None:
        for id, place in enumerate(seed.places, 9_000_001):  # GeoNames' ids fit in 32 bits
            ctx.step.put(Place(id=str(id), **asdict(place)))
        for one in seed.weather:
            _set(ctx, one, one.at)

    def connect(self) -> dict[str, str]:
        return {
            "OPEN_METEO_API_URL": self.origin,
            "OPEN_METEO_ARCHIVE_URL": self.site("archive-api.open-meteo.com"),
            "OPEN_METEO_GEOCODING_URL": self.site("geocoding-api.open-meteo.com"),
            "OPEN_METEO_API_KEY": self.issue_token("", self.bot),
        }

    def credential(self, request: Request, args: Json) -> str | None:
        return argument(args, "apikey")

    def is_read(self, method: str, op: str | None) -> bool:
        return True

    def parse_form(self, text: bytes | str) -> Json:
        """A list may have commas, or repeat its name."""
        fields = repeated(text, *_LISTS)
        if "windspeed_unit" in fields:
            fields["wind_speed_unit"] = fields.pop("windspeed_unit")
        lists = {name: ",".join(fields[name]).split(",") for name in _LISTS if name in fields}
        return fields | {name: [one.strip() for one in listed if one] for name, listed in lists.items()}

    def error_body(self, error: ApiError) -> object:
        return {"error": True, "reason": error.message}
