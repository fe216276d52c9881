from tests.twins.describing import Ask, Description, body

CUSTOMER = "/v26/customers/4815162342"


def searching(query, **more):
    return Ask("POST", f"{CUSTOMER}/googleAds:search", body={"query": query, **more})


def page(after, size):
    """The API's own pages are fixed at 10,000 rows."""
    where = f"WHERE campaign.id > {after or 0}"
    return searching(
        f"SELECT campaign.id, campaign.name FROM campaign {where} ORDER BY campaign.id LIMIT {size}"
    )


def read(reply):
    ids = [row["campaign"]["id"] for row in body(reply).get("results", [])]
    return ids, ids[-1] if ids else None


def grow(seed, count):
    seed["campaigns"] += [{"name": f"Town {n}", "daily_budget": 20} for n in range(count)]


def tour(served):
    def mutate(noun, **operation):
        (reply,) = TWIN.send(
            served, Ask("POST", f"{CUSTOMER}/{noun}:mutate", body={"operations": [operation]})
        )
        return body(reply)["results"][0]["resourceName"]

    campaign = f"{CUSTOMER.removeprefix('/v26/')}/campaigns/{served.id_of('google_ads_brand')}"
    group = mutate("adGroups", create={"name": "Dentists", "campaign": campaign, "cpcBidMicros": "2000000"})
    texts = {
        "headlines": [{"text": text} for text in "ABC"],
        "descriptions": [{"text": text} for text in "DE"],
    }
    shown = {"finalUrls": ["https://acme.example"], "responsiveSearchAd": texts}
    ad = mutate("adGroupAds", create={"adGroup": group, "ad": shown})
    TWIN.send(served, searching("SELECT ad_group_ad.ad.final_urls, metrics.clicks FROM ad_group_ad"))
    for noun, name in (("adGroupAds", ad), ("adGroups", group)):
        mutate(noun, update={"resourceName": name, "status": "PAUSED"}, updateMask="status")
        mutate(noun, remove=name)


TWIN = Description(
    key="google-ads",
    headers=lambda env, ask: {"Authorization": f"Bearer {env['GOOGLE_ADS_ACCESS_TOKEN']}"},
    grow=grow,
    page=page,
    read=read,
    search=searching(
        "SELECT campaign.name, metrics.clicks FROM campaign WHERE campaign.name LIKE 'Town 17%' AND segments.date DURING LAST_7_DAYS"
    ),
    tour=tour,
    is_error=lambda reply: body(reply)["error"]["status"],
)
