"""The model of spend that the ad tools and GA4 share."""

import json
from collections import Counter

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import ancha
from ancha.authoring.acme import world_text
from ancha.spec.times import DAY, HOUR, parse_timestamp
from ancha.twins.kit.traffic import MICROS, NOTHING, Market, Pacing, Spell, Terms, delivered
from tests.twins.calling import http
from tests.twins.chatgpt_ads.description import Account as ChatGpt
from tests.twins.ga4.description import PROPERTY, properties, report, table
from tests.twins.google_ads.account import Account as Google
from tests.twins.linkedin_ads.account import Account as LinkedIn

ADS = ("google-ads", "linkedin-ads", "chatgpt-ads")
START = parse_timestamp("2026-10-27T16:10:00Z")


def google(served, id, monkeypatch):
    ads = Google(served)
    query = f"SELECT segments.date, metrics.clicks FROM campaign WHERE campaign.id = {id} AND segments.date DURING THIS_MONTH"
    return (
        lambda: {row["segments"]["date"][-2:]: int(row["metrics"]["clicks"]) for row in ads.rows(query)},
        lambda: ads.update("campaigns", "google_ads_records", status="PAUSED"),
    )


def linkedin(served, id, monkeypatch):
    ads = LinkedIn(served, monkeypatch)
    asked = {"campaigns": [f"urn:li:sponsoredCampaign:{id}"], "timeGranularity": "DAILY"}
    return (
        lambda: {
            f"{row['dateRange']['start']['day']:02}": row["clicks"]
            for row in ads.analytics("dateRange,clicks", **asked).elements
        },
        lambda: ads.set("adCampaigns", id, status="PAUSED"),
    )


def chatgpt(served, id, monkeypatch):
    ads, asked = ChatGpt(served), (f"campaigns/{id}", "campaign.clicks metadata.readable_time", "2026-10-01")
    return (
        lambda: {row["readable_time"][-2:]: row["clicks"] for row in ads.insights(*asked, limit=99)["data"]},
        lambda: ads.call(f"campaigns/{id}/pause", {}),
    )


@pytest.mark.parametrize(
    ("tool", "ref"),
    [(google, "google_ads_records"), (linkedin, "linkedin_ads_managers"), (chatgpt, "chatgpt_ads_pilot")],
)
def test_a_pause_shows_in_later_reports_of_the_tool_and_of_ga4(serve, monkeypatch, tool, ref):
    def october(number, pauses):
        """The campaign's clicks and sessions by day, and everybody else's sessions, at first and three days on."""
        served = serve(world_text([*ADS, "ga4"]), number)
        id, data = served.id_of(ref), properties(served.env)
        clicks, pause = tool(served, id, monkeypatch)

        def reports():
            asked = report("day sessionCampaignId", "sessions", "2026-10-01", "today")
            rows = table(data.runReport(property=PROPERTY, body=asked).execute())
            return (
                clicks(),
                {day: count for day, of, count in rows if of == id},
                [row for row in rows if row[1] != id],
            )

        before = reports()
        if pauses:
            pause()
        served.advance(3 * DAY)
        return before, reports()

    (before, paused), (before_again, running) = october(1, True), october(2, False)
    assert before == before_again
    for then, stopped, going in zip(before[:2], paused[:2], running[:2], strict=True):
        assert stopped == then
        assert (len(then), max(then), max(going)) == (27, "27", "30")
        assert going["27"] > then["27"]
        assert all(going[day] == count > 0 for day, count in then.items() if day < "27")
    assert paused[2] == running[2]
    assert 0.85 < sum(before[1].values()) / sum(before[0].values()) <= 1


def test_rules_change_the_world_and_checks_see_the_agent(folder):
    world = yaml.safe_load(world_text([*ADS, "ga4", "open-meteo"]))
    acts = [
        {"google-ads.change_campaign": {"campaign": "$google_ads_brand", "cpc": 9, "daily_budget": 75}},
        {"linkedin-ads.change_campaign": {"campaign": "$linkedin_ads_hospitals", "status": "active"}},
        {"chatgpt-ads.change_campaign": {"campaign": "$chatgpt_ads_new_year", "daily_budget": 5}},
        {"ga4.change_traffic": {"source": "$ga4_search", "daily_visits": 0}},
        {
            "open-meteo.set_weather": {
                "place": "$open_meteo_portland",
                "lasts": "1d",
                "conditions": {"temperature": -5},
            }
        },
    ]
    world["rules"] = {"actors": [{"at": "0s", **act} for act in acts]}
    checks = {
        "google-ads.campaign": {"name": "Competitor names", "status": "PAUSED", "changed_by": "agent"},
        "google-ads.budget": {"name": "Brand", "amount_micros": 75_000_000},
        "linkedin-ads.campaign": {"name": "Hospital executives", "status": "ACTIVE", "daily_budget": 120},
        "chatgpt-ads.campaign": {"name": "New year offer", "daily_budget_micros": 5_000_000},
    }
    checks = [{"id": f"c{n}", kind: where} for n, (kind, where) in enumerate(checks.items())]
    file = folder.write(
        "test.yaml", json.dumps({"version": 2, "id": "t", "world": world, "checks": checks}, default=str)
    )

    def agent(env):
        url = f"{env['GOOGLE_ADS_API_URL']}/v26/customers/{env['GOOGLE_ADS_CUSTOMER_ID']}"
        query = {"query": "SELECT campaign.name FROM campaign WHERE campaign.name LIKE 'Comp%'"}
        (row,) = http(f"{url}/googleAds:search", env["GOOGLE_ADS_ACCESS_TOKEN"], query)[1]["results"]
        pause = {"update": row["campaign"] | {"status": "PAUSED"}, "updateMask": "status"}
        http(f"{url}/campaigns:mutate", env["GOOGLE_ADS_ACCESS_TOKEN"], {"operations": [pause]})
        now = {"latitude": 45.5, "longitude": -122.7, "hourly": "temperature_2m", "forecast_hours": 2}
        assert (
            http(f"{env['OPEN_METEO_API_URL']}/v1/forecast", "", query=now)[1]["hourly"]["temperature_2m"][1]
            == -5
        )

    assert ancha.run(file, agent=agent).ok
    assert not ancha.run(file, agent=lambda env: None).ok


MOMENTS = st.integers(0, 8 * 24 * 6).map(lambda tenths: START + tenths * HOUR // 6)
CHANGES = st.tuples(
    MOMENTS, st.sampled_from([(), ("a",), ("a", "b")]), st.integers(1, 300), st.sampled_from([0.3, 2.5, 11.0])
)


@settings(derandomize=True, max_examples=80, deadline=None, database=None)
@given(
    st.lists(CHANGES, min_size=1, max_size=5),
    st.sets(MOMENTS, max_size=8),
    st.sampled_from([None, 200 * MICROS]),
)
def test_parts_add_up_and_the_past_stands_and_budgets_hold(changes, cuts, cap):
    """The eight days include one of 25 hours."""
    spells = [
        Spell(at, Terms(lines, daily * MICROS, cap), Market(cpc, 0.05, 0.2, 10))
        for at, lines, daily, cpc in sorted(changes)
    ]
    end = START + 9 * DAY

    def total(edges, spells=spells, now=end):
        sums = Counter()
        campaign = Pacing(id="c", name="c", zone="America/New_York", spells=tuple(spells))
        for index, _, tally in delivered(campaign, edges, now):
            assert (0 <= index < len(edges) - 1, min(tally) >= 0) == (True, True)
            sums.update(dict(zip(NOTHING._fields, tally, strict=True)))
        return sums

    whole, edges, last = total([START, end]), sorted({START, *cuts, end}), spells[-1].at_us
    assert total(edges) == whole
    assert sum((total(edges[at : at + 2]) for at in range(len(edges) - 1)), Counter()) == +whole
    assert +total([START, last]) == +total([START, end], spells[:-1], last)
    assert whole["conversions"] <= whole["clicks"] <= whole["impressions"]
    assert whole["cost_micros"] <= (cap or 10 * 300 * MICROS)
