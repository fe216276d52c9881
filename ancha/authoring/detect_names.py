"""Matches an agent's own name for a token or an address with the variable that a twin gives for it."""

import re
from collections.abc import Sequence

from ancha.twins.registry import find_tool

# What a vendor is also called, beside its tool's key.
_CALLED = {
    "jira": "ATLASSIAN",
    "gmail": "GOOGLE",
    "google-drive": "GOOGLE|G?DRIVE",
    "ga4": "GOOGLE_ANALYTICS|GOOGLE|GA",
    "google-ads": "GOOGLE|GADS",
    "salesforce": "SF|SFDC",
    "hubspot": "HS",
    "linkedin-ads": "LINKEDIN",
    "chatgpt-ads": "OPENAI_ADS",
    "better-stack": "BETTERSTACK|BETTER_?UPTIME|LOGTAIL",
    "microsoft-word": "MS_?GRAPH|MICROSOFT|AZURE|GRAPH|MS",
    "amazon-s3": "AWS_S3|S3",
    "dropbox": "DBX",
}
# What a variable is for, by the rest of its name. The first that fits wins.
_PURPOSES = (
    r"(\w+_)?(WEB)?HOOK_(SIGNING_)?SECRET|SIGNING_SECRET",
    r"(OAUTH_)?REFRESH_TOKEN",
    r"(OAUTH_)?CLIENT_ID|APP_KEY|CONSUMER_KEY",
    r"(OAUTH_)?CLIENT_SECRET|APP_SECRET|CONSUMER_SECRET",
    r"TOKEN_UR[IL]",
    r"(AWS_)?ACCESS_KEY(_ID)?",
    r"(AWS_)?SECRET_ACCESS_KEY|ACCESS_KEY_SECRET",
    r"(API_)?(BASE_|INSTANCE_|SERVER_|SITE_|(CLIENT_)?ORG_?)?URL|SERVER|API_BASE|(AWS_)?ENDPOINT(_URL(_S3)?)?",
    r"(USER_|API_)?(EMAIL|ADDRESS)|USER(NAME)?|LOGIN|SENDER",
    r"(SHOP|STORE)(_DOMAIN)?",
    r"((API|ACCESS|AUTH|BEARER|CLIENT|ADMIN|INTEGRATION|PRIVATE_APP|SECRET)_)*(TOKEN|KEY)|PAT|SECRET",
)


def counterpart(name: str, tools: Sequence[str]) -> str | None:
    """The variable of one of these tools that `name` stands for, unless it is one of theirs already."""
    twins = [find_tool(key) for key in tools]
    # A Google key is a model's, and an Azure key some other service's.
    if any(name in tool.variables for tool in twins) or re.fullmatch(r"(GOOGLE|AZURE)_\w*KEY", name):
        return None
    for tool in twins:
        own = tool.key.upper().replace("-", "_")
        vendor = rf"(?:{own}|{_CALLED.get(tool.key, own)})_"
        if not (theirs := re.fullmatch(vendor + r"(\w+)", name)):
            continue
        rests = {ours: re.sub(f"^{vendor}", "", ours) for ours in tool.variables}
        purpose = _purpose(theirs[1])
        same = (ours for ours, rest in rests.items() if rest == theirs[1])
        alike = (ours for ours, rest in rests.items() if purpose and _purpose(rest) == purpose)
        if found := next(same, None) or next(alike, None):
            return found
    return None


def _purpose(rest: str) -> str | None:
    return next((purpose for purpose in _PURPOSES if re.fullmatch(purpose, rest)), None)
