from tests.twins.describing import Ask, Description, body

QUERY = "/services/data/v62.0/query"


def grow(seed, count):
    seed["contacts"] += [{"name": f"Desk {n}", "email": f"desk{n}@clinic.example"} for n in range(count)]


def page(last, size):
    after = f"WHERE Id > '{last}'" if last else ""
    return Ask(
        "GET", QUERY, {"q": f"SELECT Id, Name, Account.Name FROM Contact {after} ORDER BY Id LIMIT {size}"}
    )


def read(reply):
    ids = [record["Id"] for record in body(reply)["records"]]
    return ids, ids[-1] if ids else None


def tour(served):
    """The calls on several records at once."""

    def call(method, path, given=None, **query):
        (reply,) = TWIN.send(served, Ask(method, QUERY.replace("query", path), query, given))
        assert reply.status < 300, reply.body
        return body(reply)

    clinic = {"attributes": {"type": "Account"}, "Name": "Dock", "Clinic_Id__c": "1", "AnnualRevenue": 5}
    (made,) = call("POST", "composite/sobjects", {"allOrNone": True, "records": [clinic]})
    call("PATCH", "composite/sobjects", {"records": [clinic | {"Id": made["id"], "ParentId": None}]})
    call("PATCH", "composite/sobjects/Account/Clinic_Id__c", {"records": [clinic]})
    call("POST", "composite/sobjects/Account", {"ids": [made["id"]], "fields": ["Name"]})
    call("GET", "composite/sobjects/Account", ids=made["id"], fields="Name,Id")
    call("GET", "query", q="SELECT SUM(AnnualRevenue), MAX(Name) FROM Account")
    call("GET", "sobjects/Account")
    call("DELETE", "composite/sobjects", ids=made["id"], allOrNone="true")


TWIN = Description(
    key="salesforce",
    headers=lambda env, ask: {"Authorization": f"Bearer {env['SALESFORCE_ACCESS_TOKEN']}"},
    grow=grow,
    page=page,
    read=read,
    search=Ask("GET", QUERY, {"q": "SELECT Name FROM Contact WHERE Email LIKE 'desk12%' ORDER BY Name DESC"}),
    gap=Ask("POST", "/services/data/v62.0/jobs/ingest"),
    is_error=lambda reply: body(reply)[0]["errorCode"],
    tour=tour,
    limited=403,
    wait_header=None,
)
