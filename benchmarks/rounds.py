"""`python -m benchmarks.rounds [TOOL ...]`: a write, a get, a page and a search, in turn, on a long list.

It prints each call's milliseconds of CPU among 1,000 and among 10,000 records, with no socket.
"""

import sys
from base64 import urlsafe_b64encode
from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

from tests.support import Served
from tests.twins.describing import Ask, described, description

_CALLS = "write", "get", "page", "search"
_ADS = "/v26/customers/4815162342"
_CAMPAIGNS = "/rest/adAccounts/105910000001/adCampaigns"
_SHOP = "/admin/api/2026-10/graphql.json"
_FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def _get(path: str) -> Ask:
    return Ask("GET", path)


def _post(path: str, /, **body: Any) -> Ask:
    return Ask("POST", path, body=body)


def _making(n: int) -> dict[str, Ask]:
    """The writes that add a record to the list."""
    name, email = f"New {n}", f"new{n}@clinic.example"
    mail = urlsafe_b64encode(f"To: {email}\r\nSubject: {name}\r\n\r\nHello".encode()).decode()
    to = {"name": name, "address_line1": "210 King St", "address_city": "Seattle", "address_state": "WA"}
    to["address_zip"] = "98104"
    issue = {"project": {"key": "ENG"}, "issuetype": {"name": "Bug"}, "summary": name}
    profile = {"firstName": "New", "lastName": str(n), "email": email, "login": email}
    order = {"ticker": "KXFED-26OCT-CUT", "side": "bid", "count": "1", "price": "0.01"}
    order |= {"time_in_force": "good_till_canceled", "self_trade_prevention_type": "maker"}
    item = {"name": name, "quantity": "1", "unit_amount": {"currency_code": "USD", "value": "5.00"}}
    upload = {"Dropbox-API-Arg": f'{{"path": "/{name}.txt"}}', "Content-Type": "application/octet-stream"}
    return {
        "amazon-s3": Ask("PUT", f"/acme-exports/clinic-7/new-{n}.csv", body=b"a,b"),
        "attio": _post("/v2/objects/people/records", data={"values": {"email_addresses": [email]}}),
        "better-stack": _post("/api/v2/monitors", url=f"https://new{n}.acme.example"),
        "clerk": _post("/v1/users", email_address=[email], skip_password_requirement=True),
        "datadog": _post("/api/v2/logs", service="records", message=name),
        "dropbox": Ask("POST", "/2/files/upload", body=b"a,b", headers=upload),
        "github": _post("/repos/acme/records/issues", title=name),
        "gmail": _post("/gmail/v1/users/me/messages/send", raw=mail),
        "google-drive": _post("/drive/v3/files", name=name),
        "hubspot": _post("/crm/v3/objects/contacts", properties={"email": email}),
        "jira": _post("/rest/api/3/issue", fields=issue),
        "kalshi": _post("/trade-api/v2/portfolio/events/orders", **order),
        "lob": _post(
            "/v1/letters", to=to, file="<p>Hi</p>", color=False, use_type="operational", **{"from": to}
        ),
        "microsoft-word": Ask("PUT", f"/v1.0/me/drive/root:/Reports/{name}.txt:/content", body=b"a,b"),
        "okta": _post("/api/v1/users", profile=profile),
        "paypal": _post("/v2/invoicing/invoices", detail={"currency_code": "USD"}, items=[item]),
        "resend": _post("/emails", to=email, subject=name, text="Hello", **{"from": "billing@acme.example"}),
        "salesforce": _post("/services/data/v62.0/sobjects/Contact", LastName=name, Email=email),
        "slack": _post("/api/conversations.create", name=f"new-{n}"),
        "stripe": Ask("POST", "/v1/customers", body=f"email={email}".encode(), headers=_FORM),
    }


def _changing(n: int, id: str) -> dict[str, Ask]:
    """For the other twins, a write to a record that is listed. GA4 and Open-Meteo take no writes."""
    name = f"New {n}"
    rename = {"update": {"resourceName": f"{_ADS[5:]}/campaigns/{id}", "name": name}, "updateMask": "name"}
    incident = {"incident": {"type": "incident", "title": name}}
    return {
        "chatgpt-ads": _post(f"/v1/campaigns/{id}", name=name),
        "google-ads": _post(f"{_ADS}/campaigns:mutate", operations=[rename]),
        "linear": _post(
            "/graphql",
            query=f'mutation {{ issueUpdate(id: "{id}", input: {{title: "{name}"}}) {{ success }} }}',
        ),
        "linkedin-ads": _post(f"{_CAMPAIGNS}/{id}", patch={"$set": {"name": name}}),
        "notion": Ask("PATCH", f"/v1/pages/{id}", body={"properties": {"Clinics": {"number": n}}}),
        "pagerduty": Ask("PUT", f"/incidents/{id}", body=incident, headers={"From": "greg@acme.example"}),
        "shopify": _post(
            _SHOP, query=f'mutation {{ tagsAdd(id: "{id}", tags: ["new{n}"]) {{ node {{ id }} }} }}'
        ),
    }


def _getting(id: str) -> dict[str, Ask]:
    paths = {
        "amazon-s3": "/acme-exports/clinic-7/7.csv",
        "attio": f"/v2/objects/people/records/{id}",
        "github": "/repos/acme/records/issues/7",
        "jira": f"/rest/api/3/issue/{id}",
        "microsoft-word": f"/v1.0/me/drive/items/{id}",
        "notion": f"/v1/pages/{id}",
        "salesforce": f"/services/data/v62.0/sobjects/Contact/{id}",
    }
    campaign = f"SELECT campaign.name FROM campaign WHERE campaign.id = {id}"
    return {key: _get(path) for key, path in paths.items()} | {
        "dropbox": _post("/2/files/get_metadata", path=id),
        "google-ads": _post(f"{_ADS}/googleAds:search", query=campaign),
        "linear": _post("/graphql", query=f'{{ issue(id: "{id}") {{ title }} }}'),
        "open-meteo": Ask("GET", "/v1/get", {"id": id}),
        "shopify": _post(_SHOP, query=f'{{ order(id: "{id}") {{ name }} }}'),
        "slack": Ask("GET", "/api/conversations.info", {"channel": id}),
    }


def round_ms(key: str, count: int, rounds: int = 9) -> dict[str, float]:
    """Each call's median CPU time, with people watching. Reads follow a write, so a rebuilt cache shows."""
    twin, taken = description(key), defaultdict(list)
    with TemporaryDirectory() as folder:
        served = Served(twin.grown_world(count), Path(folder)).animate()
        try:
            page = twin.page(None, 100)
            id = twin.read(*twin.send(served, page))[0][-1]
            get = None if key in ("datadog", "ga4") else _getting(id).get(key) or _get(f"{page.path}/{id}")
            for n in range(rounds):
                write = (_making(n) | _changing(n, id)).get(key)
                for name, ask in zip(_CALLS, (write, get, page, twin.search), strict=True):
                    if ask:
                        since_s = process_time()
                        twin.send(served, ask)
                        taken[name].append(1000 * (process_time() - since_s))
            refused = [call.body for call in served.events("call") if call.body.get("error")]
            assert not refused, refused[0]
        finally:
            served.close()
    return {name: median(times) for name, times in taken.items()}


if __name__ == "__main__":
    print("| Tool | Write | Get | Page of 100 | Search |\n" + "| --- " * 5 + "|")
    for tool in sys.argv[1:] or described():
        few, many = round_ms(tool, 1_000), round_ms(tool, 10_000)
        cells = (f"{few[call]:.1f}, {many[call]:.1f}" if call in few else "" for call in _CALLS)
        print(f"| {tool} | {' | '.join(cells)} |", flush=True)
