"""What all of Stripe's operations share: parameters, errors, lookups and lists."""

import re
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from ancha.spec.times import SECOND
from ancha.twins.kit.errors import ApiError, Gap
from ancha.twins.kit.operations import Api, Context, F, Operation
from ancha.twins.kit.paging import scan
from ancha.twins.stripe.records import MAX_AMOUNT, MINIMUMS, Resource
from ancha.twins.stripe.showing import Page, show

R = TypeVar("R", bound=Resource)
Json = dict[str, Any]

KEY = "Idempotency-Key"
Amount = Annotated[int, Meta(ge=-MAX_AMOUNT, le=MAX_AMOUNT)]
Positive = Annotated[int, Meta(ge=1, le=2**40)]
Seconds = Annotated[int, Meta(ge=0, le=2**34)]
Metadata = dict[str, str] | Literal[""] | None

_UNKNOWN = re.compile(r"unknown field `(.*)`(?: - at `\$\.(.*)`)?$|missing required field `(.*?)`", re.S)
_METADATA_LIMITS = (
    "Metadata can have up to 50 keys, with names up to 40 characters long"
    " and values up to 500 characters long."
)
_NOUNS = {"payment_method": "PaymentMethod", "invoice_item": "Invoice Item"}


class Part(Struct, kw_only=True, forbid_unknown_fields=True):
    """Parameters. One that is not declared may be real, so it is a coverage gap."""


class Params(Part, kw_only=True):
    expand: tuple[str, ...] = ()


class One(Params, kw_only=True):
    id: str


class Span(Part, kw_only=True):
    gt: int = -1
    gte: int = 0
    lt: int = 2**62
    lte: int = 2**62


class Paging(Params, kw_only=True):
    limit: Annotated[int, Meta(ge=1)] = 10
    starting_after: str | None = None
    ending_before: str | None = None


class Listing(Paging, kw_only=True):
    created: int | Span | None = None


class _Operation(Operation):
    """Its function returns a record, a `Page` or JSON, in which `expand` is then applied."""

    def __init__(self, run: Callable[[Context, Any], Any], read: bool) -> None:
        super().__init__(lambda ctx, args: show(ctx, run(ctx, args), args.expand), read, False, ())
        self.arguments = Operation(run, read, False, ()).arguments

    def convert(self, given: Json) -> Any:
        if KEY in given:
            given = {name: value for name, value in given.items() if name != KEY}
        try:
            return msgspec.convert(given, self.arguments, strict=False)
        except msgspec.ValidationError as error:
            if (found := _UNKNOWN.search(str(error))) is None:
                raise
            if found[3]:
                raise missing(found[3]) from None
            raise Gap(f"the parameter `{'.'.join(filter(None, [found[2], found[1]]))[:80]}`") from None


api = Api()


def reads(name: str, *, read: bool = True) -> Callable[[F], F]:
    def register(run: F) -> F:
        api.operations[name] = _Operation(run, read)
        return run

    return register


def writes(name: str) -> Callable[[F], F]:
    return reads(name, read=False)


def retrieves(name: str, kind: type[Resource]) -> None:
    @reads(name)
    def retrieve(ctx: Context, args: One) -> Resource:
        return fetch(ctx, kind, args.id, deleted=True)


def refuse(message: str, param: str | None = None, code: str | None = None, status: int = 400) -> ApiError:
    return ApiError(code or "invalid_request_error", status, message=message, param=param)


def missing(param: str) -> ApiError:
    return refuse(f"Missing required param: {param}.", param, "parameter_missing")


def no_such(noun: str, id: str, param: str = "id") -> ApiError:
    """An id in the path gives a 404, and one among the parameters a 400."""
    return refuse(f"No such {noun}: '{id[:255]}'", param, "resource_missing", 404 if param == "id" else 400)


def fetch(ctx: Context, kind: type[R], id: str, param: str = "id", *, deleted: bool = False) -> R:
    record = ctx[kind].get(id)
    if record is None or (not deleted and getattr(record, "deleted", False)):
        noun = kind.kind.removeprefix("stripe.")
        raise no_such(_NOUNS.get(noun, noun), id, param)
    return record


def given(args: Part, *names: str) -> Json:
    """Those of these parameters that were sent. An empty one unsets its field."""
    sent = {}
    for name in names:
        if (value := getattr(args, name)) is not None:
            sent[name] = None if value == "" else value
    return sent


def merged(old: dict[str, str], new: Metadata) -> dict[str, str]:
    """https://docs.stripe.com/api/metadata"""
    if not new:
        return {} if new == "" else old
    both = old | new
    for key, value in new.items():
        if not value:
            del both[key]
        elif len(key) > 40 or len(value) > 500:
            raise refuse(_METADATA_LIMITS, "metadata")
    if len(both) > 50:
        raise refuse(_METADATA_LIMITS, "metadata")
    return both


def currency_of(text: str) -> str:
    if (currency := text.lower()) in MINIMUMS:
        return currency
    if re.fullmatch("[a-z]{3}", currency):
        raise Gap(f"the currency `{currency}`")
    raise refuse(f"Invalid currency: {currency[:20]}.", "currency")


def within(span: int | Span | None, us: int | None) -> bool:
    if span is None or us is None:
        return span is None
    at = us // SECOND
    return at == span if isinstance(span, int) else span.gt < at < span.lt and span.gte <= at <= span.lte


def listed(
    ctx: Context, kind: type[R], url: str, args: Paging, keep: Callable[[R], bool] | None = None, **equal: Any
) -> Page:
    """Newest first. `equal` are fields with the values that were asked for, or None."""
    equal = {name: value for name, value in equal.items() if value is not None}
    key = next(((name, equal.pop(name)) for name in kind.indexed if name in equal), None)
    created = getattr(args, "created", None)

    def fits(record: R) -> bool:
        return (
            (keep is None or keep(record))
            and within(created, record.at_us)
            and all(getattr(record, name) == value for name, value in equal.items())
        )

    cursor, is_before = _cursor(args)
    if cursor:
        fetch(ctx, kind, cursor, "ending_before" if is_before else "starting_after", deleted=True)
    test = fits if equal or created is not None else keep
    records, more = scan(ctx[kind], cursor, min(args.limit, 100), test, key=key, backwards=not is_before)
    return Page(url, records[::-1] if is_before else records, more)


def sliced(url: str, args: Paging, items: Sequence[Json]) -> Json:
    """A page of what one record holds, such as an invoice's lines."""
    (cursor, is_before), ids, limit = _cursor(args), [item["id"] for item in items], min(args.limit, 100)
    if cursor and cursor not in ids:
        raise no_such("object", cursor, "ending_before" if is_before else "starting_after")
    if cursor:
        items = items[: ids.index(cursor)] if is_before else items[ids.index(cursor) + 1 :]
    data = items[-limit:] if is_before else items[:limit]
    return {"object": "list", "data": data, "has_more": len(items) > limit, "url": url}


def _cursor(args: Paging) -> tuple[str | None, bool]:
    if args.starting_after and args.ending_before:
        message = "You may only specify one of these parameters: ending_before, starting_after."
        raise refuse(message, "ending_before", "parameters_exclusive")
    return args.starting_after or args.ending_before, bool(args.ending_before)
