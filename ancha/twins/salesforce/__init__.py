"""Salesforce's REST API."""

from pathlib import Path

from ancha.twins.kit.tool import Tool
from ancha.twins.salesforce import records, shapes

_DATA = (*records.KINDS.values(), records.Other)

TOOL = Tool(
    key="salesforce",
    title="Salesforce",
    seed=shapes.SalesforceSeed,
    records=(*_DATA, records.Org),
    account=records.User,
    actions={"salesforce.create": shapes.Create, "salesforce.update": shapes.Update},
    tls=True,
    hosts={"{domain}.my.salesforce.com": "", "login.salesforce.com": "", "test.salesforce.com": ""},
    variables={
        "SALESFORCE_INSTANCE_URL": "the org's address",
        "SALESFORCE_ACCESS_TOKEN": "a session id",
        "SALESFORCE_LOGIN_URL": "where to sign in",
        "SALESFORCE_USERNAME": "the agent's user",
        "SALESFORCE_PASSWORD": "its password",
        "SALESFORCE_SECURITY_TOKEN": "what follows the password",
        "SALESFORCE_CLIENT_ID": "the connected app's consumer key",
        "SALESFORCE_CLIENT_SECRET": "its consumer secret",
        "SALESFORCE_REFRESH_TOKEN": "its refresh token",
    },
    url_variable="SALESFORCE_INSTANCE_URL",
    key_variable="SALESFORCE_ACCESS_TOKEN",
    twin_name="ancha.twins.salesforce.twin:SalesforceTwin",
    routes_file=Path(__file__).with_name("routes.txt"),
    changes=dict.fromkeys(("create", "update", "upsert", "delete", "composite"), _DATA),
    fidelity="Tested through simple-salesforce. There is no spec, and it was not compared with an org.",
)
