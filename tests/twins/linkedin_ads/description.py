from asyncio import run_coroutine_threadsafe
from urllib.parse import quote

from tests.twins.describing import Ask, Description, body

VERSION = "202609"
TUNNEL = {"X-HTTP-Method-Override": "GET", "Content-Type": "application/x-www-form-urlencoded"}
_GIVEN = """name account type currency status runSchedule campaignGroup costType locale dailyBudget campaign
offsiteDeliveryEnabled politicalIntent targetingCriteria intendedStatus content"""


def campaigns():
    """The first id in a seed is always the same."""
    from ancha.kernel.chance import id_base

    return f"/rest/adAccounts/{id_base(None, 'linkedin-ads.account') + 1}/adCampaigns"


def grow(seed, count):
    seed["campaigns"] += [{"name": f"Town {n}", "daily_budget": 20} for n in range(count)]


def tour(served):
    """Each kind is read and patched, alone and in a batch, and a copy of it is made."""

    def call(method, path, given=None, how=None, **query):
        headers = {"X-RestLi-Method": how} if how else {}
        request = TWIN.request(served.env, Ask(method, path, body=given, headers=headers))
        request.query = "&".join(f"{name}={value}" for name, value in query.items())
        answer = served.world.answer(served.world.twins["linkedin-ads"], request)
        reply = run_coroutine_threadsafe(answer, served._loop).result()
        assert reply.status < 300, reply.body
        return reply.body and body(reply)

    account = campaigns().removesuffix("/adCampaigns")
    kinds = {"/rest/adAccounts": "search", f"{account}/adCampaignGroups": "search", campaigns(): "search"}
    for path, finder in (kinds | {f"{account}/creatives": "criteria"}).items():
        id = (first := call("GET", path, q=finder)["elements"][0])["id"]
        ids, patch = f"List({quote(str(id))})", {"patch": {"$set": {"name": "Renamed"}}}
        call("GET", f"{path}/{id}")
        call("GET", path, ids=ids)
        call("POST", f"{path}/{id}", patch, "PARTIAL_UPDATE")
        call("POST", path, {"entities": {str(id): patch}}, "BATCH_PARTIAL_UPDATE", ids=ids)
        copy = {name: value for name, value in first.items() if name in _GIVEN.split()}
        call("POST", path, {"elements": [copy]}, "BATCH_CREATE")


TWIN = Description(
    key="linkedin-ads",
    headers=lambda env, ask: {
        "Authorization": f"Bearer {env['LINKEDIN_ACCESS_TOKEN']}",
        "LinkedIn-Version": VERSION,
        "X-Restli-Protocol-Version": "2.0.0",
    },
    grow=grow,
    page=lambda token, size: Ask(
        "GET", campaigns(), {"q": "search", "pageSize": size, "pageToken": token or ""}
    ),
    read=lambda reply: (
        [one["id"] for one in body(reply)["elements"]],
        body(reply)["metadata"].get("nextPageToken"),
    ),
    search=Ask("POST", campaigns(), body=b"q=search&search=(name:(values:List(Town%2017)))", headers=TUNNEL),
    tour=tour,
    is_error=lambda reply: body(reply)["status"] == reply.status and body(reply)["code"].isupper(),
)
