"""LinkedIn's dialect, its seed, and its part in the world's traffic."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from msgspec.structs import replace

from ancha.kernel.records import Record
from ancha.twins.kit.accounts import Member
from ancha.twins.kit.campaigns import market_of
from ancha.twins.kit.credentials import OAuth, bearer
from ancha.twins.kit.dialect import Errors, JsonTwin
from ancha.twins.kit.errors import ApiError, Failure, Trouble
from ancha.twins.kit.operations import Context, NoArguments
from ancha.twins.kit.showing import Shown, in_an_ad, texts_in
from ancha.twins.kit.traffic import Referrer, Visitors, pace
from ancha.twins.kit.twin import Call
from ancha.twins.kit.wire import Malformed, Reply, Request, json_reply
from ancha.twins.linkedin_ads import TOOL, analytics, resources  # noqa: F401  (they register operations)
from ancha.twins.linkedin_ads.records import Account, Campaign, Creative, Group, Pacing
from ancha.twins.linkedin_ads.restli import Json, api, error_json, parse_query
from ancha.twins.linkedin_ads.serving import store
from ancha.twins.linkedin_ads.shapes import CampaignSeed, ChangeCampaign, LinkedInSeed

_TOKEN_PATH = "/oauth/v2/accessToken"
_NO_VERSION = "A version must be present. Please specify a version by adding the LinkedIn-Version header."
_SETTINGS = {
    "type": "SPONSORED_UPDATES",
    "costType": "CPC",
    "locale": {"country": "US", "language": "en"},
    "offsiteDeliveryEnabled": False,
    "politicalIntent": "NOT_POLITICAL",
    "targetingCriteria": {
        "include": {"and": [{"or": {"urn:li:adTargetingFacet:locations": ["urn:li:geo:103644278"]}}]}
    },
}


@api.read("oauth.accessToken")
def access_token(ctx: Context, args: NoArguments) -> Json:
    assert isinstance(ctx.twin, LinkedInTwin)
    oauth = ctx.twin.oauth
    return oauth.grant(5_184_000) | {
        "refresh_token": oauth.refresh_token,
        "refresh_token_expires_in": 31_536_000,
    }


@api.receiver
def refer(ctx: Context, asked: Visitors) -> Referrer:
    return Referrer("linkedin", "cpc", "Paid Social", list(ctx[Pacing]))


@api.action
def change_campaign(ctx: Context, change: ChangeCampaign) -> None:
    old = ctx.named(Campaign, change.campaign)
    status, daily = (change.status or old.status).upper(), change.daily_budget or old.daily_budget
    if (new := replace(old, status=status, daily_budget=daily)) != old:
        store(ctx, new)
    pace(ctx.step, ctx[Pacing][old.id], None, **market_of(change))


def _plant(ctx: Context, seed: CampaignSeed, group: Group, start_us: int) -> None:
    step = ctx.step
    step.now = start_us + seed.started
    campaign = Campaign(
        id=str(step.new_id(Campaign.kind)),
        ref=seed.ref,
        name=seed.name,
        status="PAUSED",
        account=group.account,
        group=group.id,
        daily_budget=seed.daily_budget,
        total_budget=seed.total_budget,
        bid=seed.cpc,
        start_us=step.now // 1000 * 1000,
        settings=_SETTINGS,
    )
    campaign = store(ctx, campaign)
    for one in seed.creatives:
        id = str(step.new_id(Creative.kind))
        creative = Creative(
            id=id, ref=one.ref, name=one.name, status=one.status.upper(), account=group.account
        )
        store(
            ctx,
            replace(
                creative, campaign=campaign.id, settings={"content": {"reference": f"urn:li:share:{id}"}}
            ),
        )
    pace(step, ctx[Pacing][campaign.id], None, **market_of(seed))
    for offset, status in seed.history():
        step.now = start_us + offset
        campaign = store(ctx, replace(campaign, status=status.upper()))


class LinkedInTwin(JsonTwin):
    tool = TOOL
    api = api
    errors: ClassVar[Errors] = {
        "no_auth": (401, "EMPTY_ACCESS_TOKEN", "Empty oauth2 access token"),
        "bad_auth": (401, "INVALID_ACCESS_TOKEN", "Invalid access token"),
        "malformed": (400, "ILLEGAL_ARGUMENT", "{detail}"),
        "invalid": (400, "ILLEGAL_ARGUMENT", "{detail}"),
        "rate_limit": (429, "TOO_MANY_REQUESTS", "Resource level throttle limit for calls is reached."),
    }

    def plant(self, ctx: Context, seed: LinkedInSeed, cast: Sequence[Member]) -> None:
        step, start_us = ctx.step, ctx.step.now
        step.now += min((one.started for one in seed.campaigns), default=0)
        account = Account(
            id=str(step.new_id(Account.kind)), ref=seed.ref, name=seed.name, currency=seed.currency
        )
        store(ctx, replace(account, settings={"type": "BUSINESS"}))
        groups: dict[str, Group] = {}
        for name in dict.fromkeys(one.group for one in seed.campaigns):
            group = Group(id=str(step.new_id(Group.kind)), name=name, account=account.id)
            groups[name] = store(ctx, replace(group, start_us=step.now // 1000 * 1000))
        for one in seed.campaigns:
            _plant(ctx, one, groups[one.group], start_us)

    def connect(self) -> dict[str, str]:
        self.oauth = OAuth(self, "linkedin", "AQV")
        return {
            "LINKEDIN_API_URL": self.origin,
            "LINKEDIN_AD_ACCOUNT_ID": self.kernel[Account].ids()[0],
            "LINKEDIN_ACCESS_TOKEN": self.oauth.access_token,
            "LINKEDIN_TOKEN_URI": self.site("www.linkedin.com") + _TOKEN_PATH,
            "LINKEDIN_CLIENT_ID": self.oauth.client_id,
            "LINKEDIN_CLIENT_SECRET": self.oauth.client_secret,
            "LINKEDIN_REFRESH_TOKEN": self.oauth.refresh_token,
        }

    def credential(self, request: Request, args: Json) -> str | None:
        return self.oauth.credential(request, args) if request.path == _TOKEN_PATH else bearer(request)

    def receive(self, request: Request) -> Call:
        """A long query is tunnelled in the body of a POST."""
        if request.headers.get("X-HTTP-Method-Override") == "GET" and request.method == "POST":
            request = replace(request, method="GET")
        return super().receive(request)

    def route(self, request: Request) -> tuple[str, dict[str, str]] | None:
        """The URL chooses the method, unless `X-RestLi-Method` names a batch."""
        method = request.headers.get("X-RestLi-Method", "").lower()
        if request.method == "GET" and re.search("(^|&)ids=", request.query):
            method = "batch_get"
        is_batch = method.startswith("batch_")
        return super().route(replace(request, path=f"{request.path}#{method}") if is_batch else request)

    def parse_form(self, text: bytes | str) -> Json:
        return parse_query(text)

    def json_arguments(self, value: Any) -> Json:
        return {"body": super().json_arguments(value)}

    def adapt(self, request: Request, call: Call) -> None:
        if not request.path.startswith("/rest/") or call.op not in api.operations:
            return
        if not re.fullmatch(r"20\d{4}(\.\d\d)?", request.headers.get("LinkedIn-Version", "")):
            raise Malformed(_NO_VERSION)
        is_structured = any(
            isinstance(value, dict | list) for name, value in call.args.items() if name != "body"
        )
        if is_structured and request.headers.get("X-Restli-Protocol-Version") != "2.0.0":
            raise Malformed("This syntax needs the header X-Restli-Protocol-Version: 2.0.0.")

    def refusal(self, trouble: Trouble | Failure, call: Call) -> ApiError:
        error = super().refusal(trouble, call)
        error.code = "VERSION_MISSING" if call.detail == _NO_VERSION else error.code.upper()
        return error

    def error_body(self, error: ApiError) -> object:
        return error_json(error)

    def finish(self, request: Request, reply: Reply) -> Reply:
        if request.path == _TOKEN_PATH and reply.status == 401:
            return json_reply(
                {"error": "invalid_client", "error_description": "Client authentication failed"}, 401
            )
        return reply


@api.shows
def shown(ctx: Context, record: Record) -> Iterator[Shown]:
    if isinstance(record, Creative):
        yield in_an_ad(*texts_in(record.settings))
