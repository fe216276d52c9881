"""Google Ads' REST dialect, its seed, and its part in the world's traffic."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from ancha.kernel.records import Record
from ancha.twins.google_ads import TOOL, mutations, search  # noqa: F401  (they register operations)
from ancha.twins.google_ads.api import Json, api, failure
from ancha.twins.google_ads.records import CUSTOMER, Ad, AdGroup, Budget, Campaign, Customer, Pacing, Resource
from ancha.twins.google_ads.rules import save, stamp
from ancha.twins.google_ads.shapes import CampaignSeed, ChangeCampaign, GoogleAdsSeed
from ancha.twins.google_apis import GoogleTwin, token
from ancha.twins.kit.accounts import Member
from ancha.twins.kit.campaigns import market_of, micros
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.operations import Context
from ancha.twins.kit.reports import in_camel_case
from ancha.twins.kit.showing import Shown, in_an_ad
from ancha.twins.kit.traffic import Referrer, Visitors, pace
from ancha.twins.kit.twin import Call
from ancha.twins.kit.wire import Reply, Request

_VERSION = re.compile(r"^/(v2[3-6])(?=[/:])")
_STATUSES = {"active": "ENABLED", "paused": "PAUSED"}
_FAULTS = {
    429: ("quotaError", "RESOURCE_TEMPORARILY_EXHAUSTED"),
    500: ("internalError", "INTERNAL_ERROR"),
    503: ("internalError", "TRANSIENT_ERROR"),
    504: ("internalError", "DEADLINE_EXCEEDED"),
}

api.read("oauth2.token")(token)


@api.receiver
def refer(ctx: Context, asked: Visitors) -> Referrer:
    return Referrer("google", "cpc", "Paid Search", list(ctx[Pacing]))


@api.action
def change_campaign(ctx: Context, change: ChangeCampaign) -> None:
    campaign = ctx.named(Campaign, change.campaign)
    if change.status:
        save(ctx, replace(campaign, status=_STATUSES[change.status]), campaign)
    if change.daily_budget:
        budget = ctx[Budget][campaign.budget]
        save(ctx, replace(budget, amount_micros=micros(change.daily_budget)), budget)
    pace(ctx.step, ctx[Pacing][campaign.id], None, **market_of(change))


def _plant(ctx: Context, seed: CampaignSeed, start_us: int) -> None:
    def new(kind: type[Resource], **fields: Any) -> Resource:
        return save(ctx, kind(id=str(ctx.step.new_id(kind.kind)), **fields), None)

    ctx.step.now = start_us + seed.started
    amount = micros(seed.daily_budget)
    campaign = new(
        Campaign,
        ref=seed.ref,
        name=seed.name,
        status="PAUSED",
        budget=new(Budget, ref=seed.budget_ref, name=seed.name, amount_micros=amount, shared=False).id,
        channel="SEARCH",
        bidding="TARGET_SPEND",
        start=f"{stamp(ctx)[:10]} 00:00:00",
        eu_political="DOES_NOT_CONTAIN_EU_POLITICAL_ADVERTISING",
    )
    for one in seed.ad_groups:
        group = new(AdGroup, ref=one.ref, name=one.name, status=_STATUSES[one.status], campaign=campaign.id)
        new(
            Ad,
            ad_group=group.id,
            headlines=one.headlines,
            descriptions=one.descriptions,
            final_urls=(one.url,),
        )
    pace(ctx.step, ctx[Pacing][campaign.id], None, **market_of(seed))
    for offset, state in seed.history():
        ctx.step.now = start_us + offset
        campaign = save(ctx, replace(campaign, status=_STATUSES[state]), campaign)


class GoogleAdsTwin(GoogleTwin):
    tool = TOOL
    api = api
    reading_ops = ("googleads.googleAdsFields.search",)

    def plant(self, ctx: Context, seed: GoogleAdsSeed, cast: Sequence[Member]) -> None:
        start_us = ctx.step.now
        ctx.step.put(Customer(id=CUSTOMER, name=seed.name, currency=seed.currency, timezone=seed.timezone))
        for campaign in seed.campaigns:
            _plant(ctx, campaign, start_us)

    def connect(self) -> dict[str, str]:
        return self.sign_in("GOOGLE_ADS") | {
            "GOOGLE_ADS_API_URL": self.origin,
            "GOOGLE_ADS_CUSTOMER_ID": CUSTOMER,
            "GOOGLE_ADS_DEVELOPER_TOKEN": self.secret("google-ads developer"),
        }

    def route(self, request: Request) -> tuple[str, dict[str, str]] | None:
        return super().route(replace(request, path=_VERSION.sub("/v26", request.path)))

    def is_json(self, content_type: str) -> bool:
        return "form" not in content_type

    def adapt(self, request: Request, call: Call) -> None:
        call.args = in_camel_case(call.args)
        call.spell(_VERSION.sub("/v26", call.path))

    def error_body(self, error: ApiError) -> object:
        body: Any = super().error_body(error)
        status: Json = body["error"]
        del status["errors"]
        if error.status in _FAULTS:
            family, code = _FAULTS[error.status]
            error = ApiError(code, error.status, message=error.message, family=family)
        if "family" in error.details:
            status["details"] = [failure([error])]
            if error.status == 400:
                status["message"] = "Request contains an invalid argument."
        return body

    def finish(self, request: Request, reply: Reply) -> Reply:
        if (version := _VERSION.match(request.path)) and version[1] != "v26":
            reply.body = reply.body.replace(
                b"googleads.v26.errors", f"googleads.{version[1]}.errors".encode()
            )
        if reply.status != 200 and request.path.endswith(":searchStream"):
            reply.body = b"[" + reply.body + b"]"
        return super().finish(request, reply)


@api.shows
def shown(ctx: Context, record: Record) -> Iterator[Shown]:
    if isinstance(record, Ad):
        yield in_an_ad(*record.headlines, *record.descriptions, *record.final_urls)
