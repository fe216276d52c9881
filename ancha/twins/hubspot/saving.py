"""Checking and storing a record's properties."""

import re
from typing import Any

from msgspec.structs import replace

from ancha.spec.times import DAY
from ancha.twins.hubspot import webhooks
from ancha.twins.hubspot.api import Json, definition_of, definitions, invalid, stamp
from ancha.twins.hubspot.records import KINDS, Entry, Owner, Pipeline, Stage
from ancha.twins.hubspot.schema import LIFECYCLE, Definition, ObjectType
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.formats import parse_iso
from ancha.twins.kit.operations import Context
from ancha.twins.kit.queries import NUMBER
from ancha.twins.kit.reading import html_text
from ancha.twins.kit.wire import encode_json

_HTML = re.compile(r"</\w+>|<br\b|&#?\w+;")


def bad_value(name: str, code: str, message: str) -> ApiError:
    problem = {"isValid": False, "message": message, "error": code, "name": name}
    errors = [{"message": message, "code": code, "context": {"propertyName": [name]}}]
    message = f"Property values were not valid: {encode_json([problem]).decode()}"
    return ApiError("VALIDATION_ERROR", message=message, errors=errors)


def as_text(value: object) -> str:
    if isinstance(value, dict | list):
        raise invalid("Invalid input JSON: a property's value must be a string")
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value).strip()


def moment(text: str) -> int | None:
    """From milliseconds, or from ISO 8601."""
    return int(text) * 1000 if re.fullmatch(r"[0-9]{1,13}", text) else parse_iso(text)


def is_number(text: str) -> bool:
    return bool(re.fullmatch(f"-?{NUMBER}", text))


def _stored(one: Definition, text: str, old: str) -> str:
    if one.type == "number" and not is_number(text):
        raise bad_value(one.name, "INVALID_DECIMAL", f"{text} was not a valid number.")
    if one.type in ("date", "datetime"):
        if (us := moment(text)) is None or (one.type == "date" and us % DAY):
            raise bad_value(
                one.name, "INVALID_DATE", f"{text} is not a valid {one.type}, or not at midnight."
            )
        return stamp(us)[:10] if one.type == "date" else stamp(us)
    if one.name == "email":
        if not re.fullmatch(r"[^@\s]+@[\w-]+(\.[\w-]+)+", text):
            raise bad_value(one.name, "INVALID_EMAIL", f"Email address {text} is invalid")
        return text.lower()
    if options := ("true", "false") if one.type == "bool" else one.options:
        # A value that begins with a semicolon adds to the boxes that are ticked.
        chosen = (
            (old * text.startswith(";") + text).strip(";").split(";")
            if one.field_type == "checkbox"
            else [text]
        )
        if any(choice not in options for choice in chosen):
            raise bad_value(
                one.name, "INVALID_OPTION", f"{text} was not one of the allowed options: {list(options)}"
            )
        return ";".join(dict.fromkeys(chosen))
    if len(text) > 65_536:
        raise bad_value(one.name, "INVALID_LENGTH", "The value is longer than 65536 characters.")
    return text


def _changes(
    ctx: Context, known: dict[str, Definition], before: dict[str, str], given: Json
) -> dict[str, str]:
    """An empty value clears its property."""
    changes = {}
    for name, value in given.items():
        if (one := definition_of(known, name)) is None:
            raise bad_value(name, "PROPERTY_DOESNT_EXIST", f'Property "{name}" does not exist')
        if one.read_only:
            raise bad_value(
                name, "READ_ONLY_VALUE", f'"{name}" is a read only property; its value cannot be set.'
            )
        changes[one.name] = (text := as_text(value)) and _stored(one, text, before.get(one.name, ""))
    if (owner := changes.get("hubspot_owner_id")) and not ctx[Owner].get(owner):
        raise bad_value("hubspot_owner_id", "INVALID_OWNER_ID", f"{owner} was not a valid owner ID")
    stages = before.get("lifecyclestage"), changes.get("lifecyclestage")
    if all(stages) and LIFECYCLE.index(stages[1]) < LIFECYCLE.index(stages[0]):
        del changes["lifecyclestage"]  # it only moves forward, and HubSpot says nothing
    return changes


def _stage(ctx: Context, type: ObjectType, data: dict[str, str]) -> Stage | None:
    """A stage must be of the record's pipeline, which follows from it if there is none."""
    if type.pipeline is None:
        return None
    (line, step), pipelines = type.pipeline, ctx[Pipeline].find(type.name)
    if (key := data.get(line)) and not (pipelines := [one for one in pipelines if one.key == key]):
        raise bad_value(line, "INVALID_OPTION", f"{key} is not a valid pipeline ID.")
    if not data.get(step):
        if type.name == "tickets":
            raise invalid(f"Some required properties were not set: [{step}]")
        return None
    for pipeline in pipelines:
        for stage in pipeline.stages:
            if stage.id == data[step]:
                data[line] = pipeline.key
                return stage
    valid = ", ".join(stage.id for pipeline in pipelines for stage in pipeline.stages)
    raise bad_value(step, "INVALID_OPTION", f"{data[step]} is not a valid pipeline stage ID. Valid: {valid}")


def _enter(type: ObjectType, stage: Stage, data: dict[str, str], changes: dict[str, str]) -> None:
    now = data[type.modified]
    if type.name == "tickets":
        data["closed_date"] = changes.get("closed_date") or now * stage.closed
        return
    data["hs_deal_stage_probability"] = changes.get("hs_deal_stage_probability") or f"{stage.probability:g}"
    data |= {"hs_is_closed": as_text(stage.closed), "hs_is_closed_won": as_text(stage.probability == 1)}
    if stage.closed and not changes.get("closedate"):
        data["closedate"] = now


def with_data(entry: Entry, data: dict[str, str], **fields: Any) -> Entry:
    data = {name: value for name, value in data.items() if value}
    fields |= {plain: data.get(name) for plain, name in entry.sources.items()}
    if _HTML.search(fields.get("text") or ""):  # rich text, which checks see as a reader does
        fields["text"] = html_text(fields["text"])
    if fields.get("amount"):
        fields["amount"] = float(fields["amount"])
    properties = tuple([f"{name}={value}" for name, value in data.items()])
    return replace(entry, data=data, properties=properties, owner=data.get("hubspot_owner_id"), **fields)


def save(ctx: Context, type: ObjectType, old: Entry | None, given: Json, ref: str | None = None) -> Entry:
    known, now, kind = definitions(ctx, type), stamp(ctx.step.now), KINDS[type.name]
    before = old.data if old else {}
    changes = _changes(ctx, known, before, given)
    if old and all(before.get(name, "") == value for name, value in changes.items()):
        return old
    id = old.id if old else str(ctx.step.new_id("hubspot.object"))
    usual = {
        name: value
        for name, value in (("lifecyclestage", "lead"), ("hs_task_status", "NOT_STARTED"))
        if name in known
    }
    data = (before or {"hs_object_id": id, type.created: now, **usual}) | changes | {type.modified: now}
    if "hs_timestamp" in known and not data.get("hs_timestamp"):
        raise invalid("Some required properties were not set: [hs_timestamp]")
    unique = tuple([name for name, value in data.items() if value and known[name].unique])
    for name in unique:
        if (other := ctx[kind].first(("has", name, data[name].lower()))) and other.id != id:
            if name == "email" and not old:
                raise ApiError("CONFLICT", 409, message=f"Contact already exists. Existing ID: {other.id}")
            raise invalid(f"Cannot set {name} to {data[name]} on {id}. {other.id} already has that value.")
    stage, more = _stage(ctx, type, data), Json()
    if type.pipeline:
        more = {"stage_label": stage and stage.label, "closed": bool(stage and stage.closed)}
        if stage and stage.id != before.get(type.pipeline[1]):
            _enter(type, stage, data, changes)
    base = old or kind(id=id, ref=ref, type=type.name, created_by=ctx.user, modified_by=ctx.user, data={})
    new = ctx.step.put(with_data(base, data, modified_by=ctx.user, unique=unique, **more))
    webhooks.changed(ctx, old, new)
    return new
