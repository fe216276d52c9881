"""Records as the Admin API's types. Whatever reads another record is worked out only when asked for."""

import re
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

from ancha.kernel.records import Record
from ancha.twins.kit.errors import Gap
from ancha.twins.kit.formats import iso
from ancha.twins.kit.money import spell_cents
from ancha.twins.kit.operations import Context
from ancha.twins.kit.reading import unescaped
from ancha.twins.shopify.api import Json, gid, lookup, number_of, type_name
from ancha.twins.shopify.connections import bad, page, selected
from ancha.twins.shopify.records import (
    DEFAULT_TITLE,
    Adjustment,
    Customer,
    Level,
    Location,
    Order,
    Product,
    Shop,
    Tagged,
    Variant,
)
from ancha.twins.shopify.search import orders_of, spent_by, stock_of

Field = Callable[[Json], Any]

# By the name of a type: the records that it shows, and how.
VIEWS: dict[str, tuple[type[Record], Callable[[Context, Any], Json]]] = {}

_NEVER_HELD = ("incoming", "reserved", "damaged", "safety_stock", "quality_control")


def view(kind: type[Record], type: str = "") -> Callable[[Callable[[Context, Any], Json]], None]:
    return lambda fields: VIEWS.update({type or type_name(kind): (kind, fields)})


def show(ctx: Context, record: Record | None, type: str = "") -> Any:
    if record is None:
        return None
    type = type or type_name(record.__class__)
    own = {"__typename": type, "id": gid(record, type), "legacyResourceId": number_of(record, type)}
    return own | VIEWS[type][1](ctx, record)


def link(ctx: Context, type: str, id: str | None) -> Field:
    return lambda _: show(ctx, ctx[VIEWS[type][0]].get(id or ""), type)


def many(ctx: Context, type: str, key: Hashable = None) -> Field:
    return lambda args: listed(ctx, type, selected(ctx, VIEWS[type][0], type, key, args), args)


def listed(ctx: Context, type: str, records: Sequence[Record], args: Json) -> Json:
    return page(records, type, partial(show, ctx, type=type), args)


def money(cents: int) -> Json:
    return {"amount": spell_cents(cents).removesuffix("0"), "currencyCode": "USD"}


def bag(cents: int) -> Field:
    return lambda _: dict.fromkeys(("shopMoney", "presentmentMoney"), money(cents))


def count(number: int, limit: int | None = None) -> Json:
    if limit is not None and number > limit:
        return {"count": limit, "precision": "AT_LEAST"}
    return {"count": number, "precision": "EXACT"}


def stamp(us: int | None) -> Field:
    return lambda _: None if us is None else iso(us)


def dated(record: Tagged | Variant) -> Json:
    return {"createdAt": stamp(record.at_us), "updatedAt": stamp(record.updated_us)}


def the_shop(ctx: Context) -> Shop:
    return next(iter(ctx[Shop]))


@view(Shop)
def _shop(ctx: Context, shop: Shop) -> Json:
    host = f"{shop.handle}.myshopify.com"
    place = {"myshopifyDomain": host, "url": f"https://{host}", "ianaTimezone": "Etc/UTC"}
    return place | {"name": shop.name, "currencyCode": "USD"}


@view(Location)
def _location(ctx: Context, location: Location) -> Json:
    return {
        "name": location.name,
        "isActive": True,
        "fulfillsOnlineOrders": True,
        "inventoryLevels": many(ctx, "InventoryLevel", ("location", location.id)),
    }


@view(Product)
def _product(ctx: Context, product: Product) -> Json:
    variants = ctx[Variant].find(product.id)

    def options(args: Json) -> list[Json]:
        values = zip(*(variant.values for variant in variants), strict=True)
        return [
            {
                "id": f"gid://shopify/ProductOption/{n}{product.id}",
                "name": name,
                "position": n,
                "values": own,
                "optionValues": [{"name": one} for one in own],
            }
            for n, (name, own) in enumerate(zip(product.options, map(dict.fromkeys, values), strict=True), 1)
        ][: args.get("first")]

    def description(args: Json) -> str:
        if args.get("truncateAt"):
            raise Gap("the argument `truncateAt`")
        return " ".join(unescaped(re.sub(r"<[^<>]*>", " ", product.description_html)).split())

    return dated(product) | {
        "title": product.title,
        "handle": product.handle,
        "description": description,
        "descriptionHtml": product.description_html,
        "vendor": product.vendor,
        "productType": product.product_type,
        "status": product.status.upper(),
        "tags": product.tags,
        "options": options,
        "hasOnlyDefaultVariant": [one.values for one in variants] == [(DEFAULT_TITLE,)],
        "tracksInventory": any(one.tracked for one in variants),
        "totalInventory": lambda _: stock_of(ctx, variants),
        "variants": many(ctx, "ProductVariant", product.id),
        "variantsCount": count(len(variants)),
        "priceRangeV2": lambda _: {
            "minVariantPrice": money(min(one.price_cents for one in variants)),
            "maxVariantPrice": money(max(one.price_cents for one in variants)),
        },
    }


@view(Variant)
def _variant(ctx: Context, variant: Variant) -> Json:
    product, title, was = ctx[Product][variant.product], " / ".join(variant.values), variant.compare_at_cents
    return dated(variant) | {
        "title": title,
        "displayName": f"{product.title} - {title}",
        "sku": variant.sku,
        "barcode": variant.barcode,
        "price": spell_cents(variant.price_cents),
        "compareAtPrice": None if was is None else spell_cents(was),
        "position": lambda _: ctx[Variant].ids(product.id).index(variant.id) + 1,
        "selectedOptions": [
            {"name": n, "value": v} for n, v in zip(product.options, variant.values, strict=True)
        ],
        "inventoryPolicy": "CONTINUE" if variant.oversells else "DENY",
        "inventoryQuantity": lambda _: stock_of(ctx, [variant]),
        "availableForSale": lambda _: (
            variant.oversells or not variant.tracked or stock_of(ctx, [variant]) > 0
        ),
        "inventoryItem": link(ctx, "InventoryItem", variant.id),
        "product": link(ctx, "Product", product.id),
    }


@view(Variant, "InventoryItem")
def _inventory_item(ctx: Context, variant: Variant) -> Json:
    def level(args: Json) -> Any:
        location = lookup(ctx, Location, args["locationId"])
        return location and show(ctx, ctx[Level].first((variant.id, location.id)))

    return dated(variant) | {
        "sku": variant.sku,
        "tracked": variant.tracked,
        "requiresShipping": True,
        "variant": link(ctx, "ProductVariant", variant.id),
        "inventoryLevel": level,
        "inventoryLevels": many(ctx, "InventoryLevel", ("variant", variant.id)),
    }


@view(Level)
def _level(ctx: Context, level: Level) -> Json:
    def quantities(args: Json) -> list[Json]:
        held = dict.fromkeys(_NEVER_HELD, 0) | {"available": level.available, "committed": level.committed}
        held["on_hand"] = level.available + level.committed
        if not held.keys() >= set(args["names"]):
            raise bad(f"The specified quantity name is invalid. Valid values are: {', '.join(sorted(held))}.")
        return [{"name": name, "quantity": held[name]} for name in args["names"]]

    return {
        "quantities": quantities,
        "updatedAt": stamp(level.updated_us),
        "item": link(ctx, "InventoryItem", level.variant),
        "location": link(ctx, "Location", level.location),
    }


@view(Adjustment)
def _adjustment(ctx: Context, group: Adjustment) -> Json:
    def changes(args: Json) -> list[Json]:
        if args.get("inventoryItemIds") or args.get("locationIds"):
            raise Gap("a filter on an adjustment's changes")
        return [
            {"name": name, "delta": delta, "quantityAfterChange": None}
            | {"item": link(ctx, "InventoryItem", variant), "location": link(ctx, "Location", location)}
            for variant, location, delta in zip(group.variants, group.locations, group.deltas, strict=True)
            for name in ("available", "on_hand")
            if name in (args.get("quantityNames") or [name])
        ]

    made = {"createdAt": stamp(group.at_us), "referenceDocumentUri": group.reference}
    return made | {"reason": group.reason, "changes": changes}


@view(Customer)
def _customer(ctx: Context, customer: Customer) -> Json:
    orders = ctx[Order].ids(("customer", customer.id))
    return dated(customer) | {
        "firstName": customer.first_name,
        "lastName": customer.last_name,
        "displayName": customer.label(),
        "email": customer.email,
        "phone": customer.phone,
        "defaultEmailAddress": {"emailAddress": customer.email} if customer.email else None,
        "defaultPhoneNumber": {"phoneNumber": customer.phone} if customer.phone else None,
        "note": customer.note,
        "tags": customer.tags,
        "canDelete": lambda _: not orders_of(ctx, customer),
        "numberOfOrders": str(len(orders)),
        "amountSpent": lambda _: money(spent_by(ctx, customer)),
        "lastOrder": link(ctx, "Order", orders[-1] if orders else None),
        "orders": many(ctx, "Order", ("customer", customer.id)),
    }
