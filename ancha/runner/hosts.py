"""The hosts at which a local agent would act on a real account, and the variables that keep it from them."""

import json
import os
import re
from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

# Wider than the twins' own, which know only their world's sites and buckets, and are slow to import. Left
# out are those that only sign in or give public files, since models' SDKs need them.
VENDORS = {
    "slack": "slack.com *.slack.com",
    "github": "github.com api.github.com uploads.github.com api.githubcopilot.com",
    "datadog": "*.datadoghq.com *.datadoghq.eu *.ddog-gov.com",
    "pagerduty": "*.pagerduty.com",
    "hubspot": "*.hubapi.com api.hubspot.com mcp.hubspot.com",
    "salesforce": "*.my.salesforce.com login.salesforce.com test.salesforce.com",
    "gong": "api.gong.io *.api.gong.io",
    "ga4": "analyticsdata.googleapis.com analyticsadmin.googleapis.com",
    "google-ads": "googleads.googleapis.com",
    "linkedin-ads": "api.linkedin.com www.linkedin.com",
    "chatgpt-ads": "api.ads.openai.com",
    "open-meteo": "*api.open-meteo.com",
    "google-drive": "www.googleapis.com",
    "gmail": "gmail.googleapis.com",
    "amazon-s3": "s3.amazonaws.com s3.*.amazonaws.com s3-*.amazonaws.com"
    " *.s3.amazonaws.com *.s3.*.amazonaws.com *.s3-*.amazonaws.com",
    "linear": "api.linear.app mcp.linear.app",
    "okta": "*.okta.com *.okta-emea.com *.oktapreview.com",
    "stripe": "api.stripe.com files.stripe.com connect.stripe.com meter-events.stripe.com mcp.stripe.com",
    "clerk": "api.clerk.com",
    "better-stack": "*.betterstack.com *.betterstackdata.com",
    "notion": "api.notion.com mcp.notion.com",
    "attio": "api.attio.com",
    "dropbox": "*.dropboxapi.com api.dropbox.com www.dropbox.com dl.dropboxusercontent.com",
    "resend": "api.resend.com",
    "microsoft-word": "graph.microsoft.com *.sharepoint.com",
    "shopify": "*.myshopify.com",
    "lob": "api.lob.com",
    "paypal": "api*.paypal.com mcp*.paypal.com",
    "jira": "*.atlassian.net api.atlassian.com mcp.atlassian.com",
    "kalshi": "*api*.kalshi.com *api.kalshi.co",
}
_NO_PROXY = ("NO_PROXY", "no_proxy")
_PRELOAD = Path(__file__).with_name("preload")


def is_among(host: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(host, pattern.lower()) for pattern in patterns)


@lru_cache(maxsize=1024)
def vendor_of(host: str) -> str | None:
    return next((tool for tool, patterns in VENDORS.items() if is_among(host, patterns.split())), None)


def leading_to(port: int, served: Collection[str], env: Mapping[str, str]) -> dict[str, str]:
    """What sends the vendors' hosts, and those `served`, to the proxy, where HTTPS_PROXY alone would not."""
    known = " ".join(VENDORS.values()).split()
    patterns = dict.fromkeys([*known, *(host for host in served if not vendor_of(host))])
    domains = {".".join(pattern.split(".")[-2:]) for pattern in patterns}
    script = json.dumps(str(_PRELOAD / "node.cjs"), ensure_ascii=False)
    # `*` is taken out below, which would send plain HTTP to a proxy that it had turned off.
    is_off = any("*" in re.split(r"[,\s]", env.get(name, "")) for name in _NO_PROXY)
    return {
        **{name: "" for name in env if is_off and name.lower() in ("http_proxy", "all_proxy")},
        "ANCHA_PROXY_PORT": str(port),
        "ANCHA_PROXY_HOSTS": "|".join(re.escape(pattern).replace(r"\*", ".*") for pattern in patterns),
        "NODE_OPTIONS": f"--require {script} {env.get('NODE_OPTIONS', '')}".rstrip(),
        "PYTHONPATH": os.pathsep.join(filter(None, (str(_PRELOAD), env.get("PYTHONPATH")))),
        **{name: _sparing(env.get(name, ""), domains) for name in _NO_PROXY},
    }


def _sparing(no_proxy: str, domains: Collection[str]) -> str:
    """Less each entry that some client might take to cover one of these. The proxy honours those itself."""

    def covers(entry: str) -> bool:
        end = re.sub(r"^(\w+://)?[*.]*|\.?(:\d+)?$", "", entry.lower())
        return any(domain.endswith(end) or end.endswith(f".{domain}") for domain in domains)

    kept = [entry for entry in no_proxy.replace(",", " ").split() if not covers(entry)]
    return ",".join(dict.fromkeys([*kept, "127.0.0.1"]))
