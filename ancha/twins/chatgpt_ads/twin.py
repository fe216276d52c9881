"""The Advertiser API's dialect, its seed, and its part in the world's traffic."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from ancha.kernel.records import Record
from ancha.spec.times import SECOND
from ancha.twins.chatgpt_ads import TOOL, insights  # noqa: F401  (it registers operations)
from ancha.twins.chatgpt_ads.entities import Json, api, change, create
from ancha.twins.chatgpt_ads.managing import NewImage, upload
from ancha.twins.chatgpt_ads.records import ACCOUNT, Account, Ad, AdGroup, Campaign, Pacing
from ancha.twins.chatgpt_ads.shapes import CampaignSeed, ChangeCampaign, ChatGptAdsSeed
from ancha.twins.kit.accounts import Member
from ancha.twins.kit.campaigns import market_of, micros
from ancha.twins.kit.dialect import Errors, JsonTwin
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.forms import repeated
from ancha.twins.kit.operations import Context
from ancha.twins.kit.showing import Shown, in_an_ad
from ancha.twins.kit.traffic import Referrer, Visitors, pace
from ancha.twins.kit.twin import Call
from ancha.twins.kit.wire import Request

_LISTS = ("time_ranges", "fields", "filters", "sort", "includes", "segments", "override_segment_group_order")


@api.receiver
def refer(ctx: Context, asked: Visitors) -> Referrer:
    return Referrer("chatgpt", "cpc", "Paid Other", list(ctx[Pacing]))


@api.action
def change_campaign(ctx: Context, wanted: ChangeCampaign) -> None:
    old = ctx.named(Campaign, wanted.campaign)
    daily = micros(wanted.daily_budget) if wanted.daily_budget else old.daily_budget_micros
    change(ctx, old, status=wanted.status or old.status, daily_budget_micros=daily)
    pace(ctx.step, ctx[Pacing][old.id], None, **market_of(wanted))


def _plant(ctx: Context, seed: CampaignSeed, start_us: int, card: Json) -> None:
    ctx.step.now = start_us + seed.started
    campaign = create(
        ctx,
        Campaign,
        ref=seed.ref,
        name=seed.name,
        status="paused",
        daily_budget_micros=micros(seed.daily_budget),
        lifetime_budget_micros=micros(seed.total_budget) if seed.total_budget else None,
        start_time=ctx.step.now // SECOND,
        bidding_type="clicks",
    )
    for one in seed.ad_groups:
        bidding = {
            "campaign": campaign.id,
            "context_hints": one.context_hints,
            "max_bid_micros": micros(seed.cpc),
        }
        group = create(ctx, AdGroup, ref=one.ref, name=one.name, status=one.status, **bidding)
        for ad in one.ads:
            words = {"name": ad.title, "title": ad.title, "body": ad.body}
            create(ctx, Ad, ref=ad.ref, status=ad.status, ad_group=group.id, **words, **card)
    pace(ctx.step, ctx[Pacing][campaign.id], None, **market_of(seed))
    for offset, status in seed.history():
        ctx.step.now = start_us + offset
        campaign = change(ctx, campaign, status=status)


class ChatGptAdsTwin(JsonTwin):
    tool = TOOL
    api = api
    errors: ClassVar[Errors] = {
        "no_auth": (401, "invalid_api_key", "Missing bearer authentication in header."),
        "bad_auth": (401, "invalid_api_key", "Incorrect API key provided."),
        "invalid": (400, "invalid_value", "{detail}"),
        "rate_limit": (429, "rate_limit_exceeded", "Rate limit exceeded."),
    }

    def plant(self, ctx: Context, seed: ChatGptAdsSeed, cast: Sequence[Member]) -> None:
        start_us = ctx.step.now
        ctx.step.put(
            Account(id=ACCOUNT, name=seed.name, url=seed.url, currency=seed.currency, timezone=seed.timezone)
        )
        card = upload(ctx, NewImage(f"{seed.url}/card.png")) | {"target_url": seed.url}
        for campaign in seed.campaigns:
            _plant(ctx, campaign, start_us, card)

    def connect(self) -> dict[str, str]:
        return {
            "OPENAI_ADS_API_URL": f"{self.origin}/v1",
            "OPENAI_ADS_API_KEY": self.issue_token("sk-", self.bot),
        }

    def is_read(self, method: str, op: str | None) -> bool:
        return method == "GET" or op == "PostConversionInsightsMethod"

    def parse_form(self, text: bytes | str) -> Json:
        """A list may be written with or without `[]`."""
        fields = repeated(text, *_LISTS, *(f"{name}[]" for name in _LISTS))
        return {name.removesuffix("[]"): value for name, value in fields.items()}

    def adapt(self, request: Request, call: Call) -> None:
        """Only the path names what is changed, and only the header makes a call idempotent."""
        call.args.pop("idempotency_key", None)
        if (call.op or "").startswith("Create"):
            call.args.pop("id", None)
            if (key := request.headers.get("Idempotency-Key")) is not None:
                call.args["idempotency_key"] = key

    def error_body(self, error: ApiError) -> object:
        kind = "server_error" if error.status >= 500 else "invalid_request_error"
        return {
            "error": {
                "message": error.message,
                "type": kind,
                "param": error.details.get("param"),
                "code": error.code,
            }
        }


@api.shows
def shown(ctx: Context, record: Record) -> Iterator[Shown]:
    if isinstance(record, Ad):
        yield in_an_ad(record.title, record.body, record.target_url)
