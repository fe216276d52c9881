"""Checks an address against the places of the world, after spelling it as the postal service does."""

import re
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.formats import BASE62, spell
from ancha.twins.kit.operations import Context
from ancha.twins.lob.api import Json, api, invalid
from ancha.twins.lob.records import Place

Line = Annotated[str, Meta(max_length=500)]

_SUFFIXES = {"STREET": "ST", "AVENUE": "AVE", "BOULEVARD": "BLVD", "ROAD": "RD", "DRIVE": "DR", "LANE": "LN"}
_SUFFIXES |= {
    "COURT": "CT",
    "PLACE": "PL",
    "PARKWAY": "PKWY",
    "HIGHWAY": "HWY",
    "TERRACE": "TER",
    "WAY": "WAY",
}
_DIRECTIONS = {a + b: a[:1] + b[:1] for a in ("NORTH", "SOUTH", "") for b in ("EAST", "WEST", "") if a or b}
_UNITS = {"SUITE": "STE", "APARTMENT": "APT", "FLOOR": "FL", "ROOM": "RM", "UNIT": "UNIT", "#": "#"}
_SHORT = _SUFFIXES | _DIRECTIONS | _UNITS
# For each verdict: `dpv_confirmation`, and the footnotes.
_ANALYSES = {
    "deliverable": ("Y", ["AA", "BB"]),
    "deliverable_unnecessary_unit": ("Y", ["AA", "BB", "CC"]),
    "deliverable_incorrect_unit": ("S", ["AA", "CC"]),
    "deliverable_missing_unit": ("D", ["AA", "N1"]),
    "undeliverable": ("N", ["A1"]),
}
_UNKNOWN_PARTS = (
    *(
        "pmb_designator",
        "pmb_number",
        "extra_secondary_designator",
        "extra_secondary_number",
        "zip_code_plus_4",
    ),
    *("zip_code_type", "delivery_point_barcode", "address_type", "record_type", "county", "county_fips"),
    *("carrier_route", "po_box_only_flag"),
)
_UNKNOWN_FLAGS = (
    *(
        "dpv_cmra",
        "dpv_vacant",
        "dpv_active",
        "dpv_inactive_reason",
        "dpv_throwback",
        "dpv_non_delivery_day_flag",
    ),
    *("dpv_non_delivery_day_values", "dpv_no_secure_location", "dpv_door_not_accessible", "lacs_indicator"),
    *("lacs_return_code", "suite_return_code"),
)


class Finding(NamedTuple):
    deliverability: str
    place: Place  # one that exists, or else the address as it was given


def _words(text: str) -> list[str]:
    return [_SHORT.get(word, word) for word in re.findall(r"#|[\w/-]+", text.upper().replace(".", ""))]


def standard(line1: str, line2: str | None, city: str, state: str, zip: str) -> Place:
    words = _words(line1)
    cut = next((n for n, word in enumerate(words) if n > 1 and word in _UNITS.values()), len(words))
    street, unit = " ".join(words[:cut]), " ".join(words[cut:] + _words(line2 or ""))
    return Place(
        id="", street=street, unit=unit, city=" ".join(city.upper().split()), state=state.upper(), zip=zip[:5]
    )


def look_up(ctx: Context, given: Place) -> Finding:
    """The ZIP code may be wrong, or else the city, but not both."""
    same = ctx[Place].find(given.street)
    places = [one for one in same if one.zip == given.zip] or [
        one for one in same if (one.city, one.state) == (given.city, given.state)
    ]
    for place in places:
        if place.unit.split()[-1:] == given.unit.split()[-1:]:
            return Finding("deliverable", place)
    if not places:
        return Finding("undeliverable", given)
    near = Place(
        id="",
        street=given.street,
        unit=given.unit,
        city=places[0].city,
        state=places[0].state,
        zip=places[0].zip,
        user=places[0].user,
    )
    if any(place.unit for place in places):
        return Finding(f"deliverable_{'incorrect' if given.unit else 'missing'}_unit", near)
    return Finding("deliverable_unnecessary_unit", near)


class Asked(Struct):
    address: Line | None = None
    recipient: Line | None = None
    primary_line: Line | None = None
    secondary_line: Line | None = None
    city: Line | None = None
    state: Line | None = None
    zip_code: Annotated[str, Meta(pattern=r"^([0-9]{5}(-?[0-9]{4})?)?$")] | None = None
    case: Literal["upper", "proper"] = "upper"


class Bulk(Struct):
    addresses: Annotated[list[Asked], Meta(min_length=1, max_length=20)]
    case: Literal["upper", "proper"] = "upper"


def _given(ctx: Context, args: Asked) -> Place:
    if args.address:
        text, _, zip = args.address.replace(",", " ").strip().rpartition(" ")
        if not re.fullmatch(r"[0-9]{5}(-[0-9]{4})?", zip):
            raise invalid("address must include a ZIP code")
        words = _words(text)
        for place in (one for n in range(len(words), 1, -1) for one in ctx[Place].find(" ".join(words[:n]))):
            rest = " ".join(words).removeprefix(place.street).removesuffix(f" {place.state}")
            unit = rest.removesuffix(" ".join(_words(place.city)))
            return standard(place.street, unit, place.city if unit != rest else "", place.state, zip)
        return standard(text, None, "", "", zip)
    if not args.primary_line:
        raise invalid("primary_line is required or address is required")
    if not (args.zip_code or (args.city and args.state)):
        raise invalid("zip_code is required or both city and state are required")
    return standard(
        args.primary_line, args.secondary_line, args.city or "", args.state or "", args.zip_code or ""
    )


def _components(place: Place) -> Json:
    words, (designator, _, number) = place.street.split(), place.unit.rpartition(" ")

    def take(at: int, among: dict[str, str]) -> str:
        return words.pop(at) if len(words) > 1 and words[at] in among.values() else ""

    parts = {"primary_number": words.pop(0) if words and words[0][0].isdigit() else ""}
    parts |= {"street_postdirection": take(-1, _DIRECTIONS), "street_suffix": take(-1, _SUFFIXES)}
    parts |= {"street_predirection": take(0, _DIRECTIONS), "street_name": " ".join(words)}
    parts |= {"secondary_designator": designator, "secondary_number": number}
    return parts | {"city": place.city, "state": place.state, "zip_code": place.zip}


@api.read("us_verification")
def verify(ctx: Context, args: Asked) -> Json:
    verdict, place = look_up(ctx, _given(ctx, args))
    (confirmation, footnotes), is_valid = _ANALYSES[verdict], verdict != "undeliverable"

    def cased(text: str) -> str:
        if args.case == "upper":
            return text.upper()
        return " ".join(word if word in _DIRECTIONS.values() else word.capitalize() for word in text.split())

    known = {name: part if name == "state" else cased(part) for name, part in _components(place).items()}
    fixed: Json = {"default_building_address": False, "carrier_route_type": "city_delivery"}
    fixed |= dict.fromkeys(("latitude", "longitude"))  # null, as when Lob cannot place an address
    number = int.from_bytes(f"{place.street}{place.unit}{place.zip}".encode()) % (2**107 - 1)
    known |= {"zip_code_plus_4": f"{number % 10_000:04}", "county_fips": "00000"} if is_valid else {}
    return {
        "id": f"us_ver_{spell(number, 19, BASE62)}",
        "object": "us_verification",
        "recipient": cased(args.recipient or ""),
        "primary_line": cased(f"{place.street} {place.unit}".strip()),
        "secondary_line": "",
        "urbanization": "",
        "last_line": f"{known['city']} {place.state} {place.zip}".strip(),
        "deliverability": verdict,
        "valid_address": is_valid,
        "components": dict.fromkeys(_UNKNOWN_PARTS, "") | fixed | known,
        "deliverability_analysis": dict.fromkeys(_UNKNOWN_FLAGS, "")
        | {"dpv_confirmation": confirmation, "dpv_footnotes": footnotes, "ews_match": False},
        "lob_confidence_score": {"score": 100.0 * is_valid, "level": "high" if is_valid else "low"},
    }


@api.read("bulk_us_verifications")
def verify_many(ctx: Context, args: Bulk) -> Json:
    results: list[Json] = []
    for one in args.addresses:
        one.case = args.case
        try:
            results.append(verify(ctx, one))
        except ApiError as error:
            results.append(
                {"error": {"message": error.message, "status_code": error.status, "code": error.code}}
            )
    return {"addresses": results, "errors": any("error" in one for one in results)}
