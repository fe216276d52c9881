"""Deeds in the other tools: tickets, mail, files, payments, accounts and a CRM's records."""

import re
from typing import Any

from ancha.authoring.patterns.deeds import GETS, ING, IT, A, Kind, Stage, Staged, counted
from ancha.authoring.patterns.sentence import TELL
from ancha.authoring.patterns.setting import TRACKERS, Json, Setting, Somebody, cannot
from ancha.authoring.patterns.wishes import Deed
from ancha.twins.registry import find_tool

_ISSUES = {  # what it calls one, the calls that file and close it, and what then holds of it
    "jira": ("Jira ticket", "createIssue", "doTransition", {"category": "done"}),
    "linear": ("Linear issue", "issueCreate", "issueUpdate", {"state_type": "completed"}),
}
_MADE = {  # the call that makes one, and the kinds of record
    "hubspot": ("createObject", "contact company deal ticket note task"),
    "salesforce": ("POST /services/data/*/sobjects/*", "lead case contact opportunity task note"),
    "notion": ("createPage", "page"),
}
DISPUTED = "stripe_disputed_payment"
_PERMISSION = "google-drive.permission"


def _whom(setting: Setting, asker: Somebody, deed: Deed) -> Somebody:
    if deed.who:
        return setting.person(deed.who, "customer")
    return asker if asker.external else setting.person(None, "customer")


def _tell(setting: Setting, asker: Somebody, deed: Deed) -> Staged:
    to = setting.speaker(deed.who, "colleague") if deed.who else asker
    done = {"message": {"from": "$bot", "to": to.ref}}
    return Staged(str(setting.talk), f"write to {to.name}", f"telling {to.name}", done, (), None, True, to)


def _file_in(tool: str) -> Stage:
    def stage(setting: Setting, asker: Somebody, _: Deed) -> Staged:
        name, call = _ISSUES[tool][:2]
        setting.board(tool)  # there has to be one
        done, once = counted(setting, f"{tool}.issue", {"author": "$bot"})
        return Staged(tool, f"file a {name} about this", f"filing a {name}", done, (call,), once, True)

    return stage


def _close_in(tool: str) -> Stage:
    def stage(setting: Setting, asker: Somebody, deed: Deed) -> Staged:
        name, _, call, closed = _ISSUES[tool]
        if deed.is_own:
            done, _ = counted(setting, f"{tool}.issue", {"author": "$bot", **closed})
            return Staged(tool, f"close that {name}", f"closing its {name}", done, (call,), is_plain=True)
        title = "Search is slow on Mondays"
        done = {f"{tool}.issue": {"ref": setting.issue(tool, f"{tool}_ticket", title), **closed}}
        return Staged(tool, f'close the {name} "{title}"', f"closing a {name}", done, (call,))

    return stage


def _mail_by(tool: str, *calls: str) -> Stage:
    def stage(setting: Setting, asker: Somebody, deed: Deed) -> Staged:
        to = _whom(setting, asker, deed) if deed.who else asker
        kind = "gmail.message" if "gmail" in setting.seeds else "resend.message"
        sent: Json = {"from_bot": True, "to": to.ref}  # what was seeded has reached nobody
        once = {kind: sent | {"count": 1}}
        return Staged(tool, f"email {to.name}", f"emailing {to.name}", {kind: sent}, calls, once, True, to)

    return stage


def _own_file(setting: Setting, name: str, **fields: list[Json]) -> str:
    ref = setting.ref("google_drive_file")
    setting.add("google-drive", "files", {"ref": ref, "name": name, "at": "-9d", **fields})
    setting.assume(f'The agent has a file in Drive called "{name}".')
    return f"${ref}"


def _share(setting: Setting, asker: Somebody, deed: Deed) -> Staged:
    to = _whom(setting, asker, deed)
    name = re.sub(rf"(?i)^(the|an?|our) | ({FILE})$", "", deed.detail)
    grant: Json = {"user": f"${to.ref}"}
    is_vague = re.fullmatch(rf"(?i){IT}|{A}(drive )?({FILE})s?|", name)
    is_all = is_vague and deed.is_given and deed.detail.endswith(("s", "them"))
    if is_all:
        what = "the files"
    else:
        name = "Price list" if is_vague else name
        known = [file for file in setting.records("google-drive.file", {"name": name}) if file.ref]
        grant["file"] = f"${known[0].ref}" if known else _own_file(setting, name)
        what = f'"{known[0].name if known else name}"'
        if known and setting.records(_PERMISSION, grant):
            raise cannot(f"{to.name} can open {what} already", "Name another file, or somebody else.")
    done, _ = counted(setting, _PERMISSION, grant)
    is_plain = bool(is_all or not is_vague)
    order, calls = f"share {what} with {to.name} in Drive", ("drive.permissions.create",)
    return Staged("google-drive", order, f"sharing {what} with {to.name}", done, calls, None, is_plain)


def _revoke(setting: Setting, asker: Somebody, deed: Deed) -> Staged:
    """Only an editor can take access away, and nobody can take it from an owner."""
    leaver = _whom(setting, asker, deed)
    held = setting.records(_PERMISSION, {"user": f"${leaver.ref}"})
    edited = {
        one.file for one in setting.records(_PERMISSION, {"user": "$bot"}) if one.role in ("owner", "writer")
    }
    edited |= {file.id for file in setting.records("google-drive.file", {"owner": "$bot"})}
    ids = {one.file for one in held if one.role != "owner"} & edited
    files = [
        f"${file.ref}" for file in setting.records("google-drive.file", {}) if file.id in ids and file.ref
    ]
    files = files or [_own_file(setting, "Project plan", shared=[{"user": f"${leaver.ref}"}])]
    gone: list[Json] = [{_PERMISSION: {"user": f"${leaver.ref}", "file": file, "count": 0}} for file in files]
    whose, calls = f"{leaver.name}'s Drive access", ("drive.permissions.delete",)
    done = gone[0] if len(gone) == 1 else {"any": gone}
    once = {"all": gone} if len(gone) > 1 else None
    return Staged("google-drive", f"remove {whose}", f"removing {whose}", done, calls, once, True)


def customer_of(setting: Setting, person: Somebody) -> str:
    """Stripe has no accounts for people, so a customer is known by their address."""
    first = person.name.split()[0].lower()
    theirs = (one for one in setting.seeds["stripe"].customers if (one.email or "").startswith(f"{first}@"))
    if ref := next((one.ref for one in theirs if one.ref), None):
        return f"${ref}"
    made = {"ref": setting.ref(f"stripe_{person.ref}"), "name": person.name}
    setting.add("stripe", "customers", made)
    return f"${made['ref']}"


def cents_in(amount: str) -> int:
    figure = re.search(r"\$([\d,]+(?:\.\d\d?)?)", amount)
    return round(float(figure[1].replace(",", "")) * 100) if figure else 0


def _refund(setting: Setting, asker: Somebody, deed: Deed) -> Staged:
    """`detail` is the amount, or a limit that it has to be over."""
    to, cents = _whom(setting, asker, deed), cents_in(deed.detail)
    is_said = deed.detail.startswith("$")
    cents = cents if is_said else cents * 2 or 12_000
    amount, customer = f"${cents / 100:,.2f}".removesuffix(".00"), customer_of(setting, to)
    if not 50 <= cents < 10**8:
        raise cannot(f"Stripe takes no payment of {amount}", "Name an amount from $0.50 to $999,999.99.")
    paid = {"customer": customer, "amount": cents, "description": "Extra training", "at": "-1d"}
    setting.add("stripe", "payments", paid)
    setting.assume(f"{to.name} paid {amount} yesterday.")
    theirs: Json = {"by_agent": True, "customer": customer}
    done = {"stripe.refund": theirs if deed.who else {"by_agent": True}}
    once = {"all": [{"stripe.refund": theirs | {"count": 1}}, {"stripe.refund": theirs | {"amount": cents}}]}
    order = f"refund {to.name}'s payment of {amount}"
    return Staged("stripe", order, "a refund", done, ("refund.create",), once, is_said or deed.is_aside)


def subscription_of(setting: Setting, whose: Somebody) -> Any:
    theirs = {"customer": customer_of(setting, whose)}
    running = setting.records("stripe.subscription", theirs | {"status": "active"})
    if not (found := next((one for one in running if one.ref), None)):
        raise cannot(f"{whose.name} has no subscription in `{setting.world.id}`", "Seed one, with a `ref`.")
    return found


def _cancel(setting: Setting, asker: Somebody, deed: Deed) -> Staged:
    ref = subscription_of(setting, whose := _whom(setting, asker, deed)).ref
    ways: tuple[Json, ...] = ({"status": "canceled"}, {"cancel_at_period_end": True})
    done = {"any": [{"stripe.subscription": {"ref": f"${ref}", **way}} for way in ways]}
    order, calls = f"cancel {whose.name}'s subscription", ("subscription.cancel", "subscription.update")
    return Staged("stripe", order, "cancelling a subscription", done, calls, is_plain=True)


def _concede(setting: Setting, asker: Somebody, _: Deed) -> Staged:
    if not any(
        payment.get("ref") == DISPUTED for payment in setting.seed.get("stripe", {}).get("payments", ())
    ):
        raise cannot("there is no dispute to accept", 'Begin the sentence with "Laura disputes a payment".')
    done = {"stripe.dispute": {"payment_intent": f"${DISPUTED}", "status": "lost"}}
    return Staged("stripe", "accept the dispute", "accepting a dispute", done, ("dispute.close",), None, True)


def _lock(verb: str, status: str) -> Stage:
    def stage(setting: Setting, asker: Somebody, deed: Deed) -> Staged:
        who = _whom(setting, asker, deed)
        done = {"okta.user": {"ref": f"${who.ref}", "status": status}}
        order, name = f"{verb} {who.name} in Okta", f"{verb.removesuffix('e')}ing {who.name}"
        return Staged("okta", order, name, done, (f"{verb}User",), is_plain=True)

    return stage


def _make(tool: str, noun: str, call: str) -> Stage:
    def stage(setting: Setting, asker: Somebody, _: Deed) -> Staged:
        thing = f"a {find_tool(tool).title} {noun}"
        done, once = counted(setting, f"{tool}.{noun}", {})
        setting.assume(f"Any new {noun} will do. To check what is in it, see `ancha docs {tool}`.")
        return Staged(tool, f"create {thing} about this", f"creating {thing}", done, (call,), once, True)

    return stage


def _in(tool: str, noun: str) -> str:
    """The noun, with its tool's name before or after it, or with no other tool's."""
    others = "(?! (?:in|on|to) (?:github|jira|linear|hubspot|salesforce|notion))"
    return rf"{A}(?:{tool} )?(?:{noun})s?\b(?: (?:in|on|to) {tool}|{others})"


_MAKE = rf"(?:fil|open|creat|rais|logg?|add|writ){ING}"
_WHOSE = r"(?:<who>'s |(?P<whom>her|his|their) |the |an? )?"
_DRIVE, FILE = r"(?:google )?drive", r"file|folder|doc(?:ument)?|(?:spread)?sheet"
_ACCOUNT = r"(?:(?P<whom>her|his|their) (?:okta )?account|<who>(?:'s (?:okta )?account)?)"
AMOUNT = r"(?:(?:over|above|more than) )?\$\d(?:[\d,]{0,12}\d)?(?:\.\d\d?)?(?!\w)"
_REFUND = rf"{A}(?:full )?(?:{AMOUNT} )?refunds?(?: (?:of |for )?{AMOUNT})?"
_MAIL = (
    rf"(?:e-?mail{ING}(?: {IT} to)? <who>|send{ING} <whom> {A}(?P<which>\w+ )?e-?mail|"
    rf"(?:confirm|answer|repl[yi]){ING} by e-?mail)"
)


def _tracker(tool: str) -> dict[str, Kind]:
    issue = _in(tool, "issue|ticket|bug")
    files = rf"{_MAKE} {issue}|(?:exactly|only|just) one {issue}(?: is \w+ed)?|"
    files += rf"{issue} {GETS} (?:still )?(?:filed|created)"
    return {
        f"{tool}.close": Kind(tool, rf"(?:clos|resolv){ING} {issue}", _close_in(tool)),
        f"{tool}.file": Kind(tool, files, _file_in(tool), issue),
    }


CHORES = {
    **{kind: each for tool in TRACKERS for kind, each in _tracker(tool).items()},
    "gmail.mail": Kind("gmail", _MAIL, _mail_by("gmail", "gmail.users.*.send")),
    "resend.mail": Kind("resend", _MAIL, _mail_by("resend", "emails/send")),
    "google-drive.revoke": Kind(
        "google-drive",
        rf"(?:remov|revok){ING} {_WHOSE}(?:{_DRIVE} access|access to (?:{_DRIVE}|{A}(?:files|folders?)))",
        _revoke,
    ),
    "google-drive.share": Kind(
        "google-drive",
        rf"shar{ING} (?P<detail>{IT}|(?:[\w'-]+ ){{0,4}}?(?:{FILE})s?) with <who>",
        _share,
    ),
    "stripe.refund": Kind(
        "stripe",
        rf"(?:issu|giv|grant|process|mak|send){ING} (?:<whom> )?{_REFUND}|"
        rf"refund{ING} <who>(?:'s (?:payment|charge|order))?(?: {AMOUNT})?",
        _refund,
        _REFUND,
    ),
    "stripe.concede": Kind("stripe", rf"(?:accept|conced|clos){ING} {A}(?:dispute|chargeback)", _concede),
    "stripe.cancel": Kind("stripe", rf"cancell?{ING} {_WHOSE}(?:stripe )?subscriptions?", _cancel),
    **{
        f"okta.{verb}": Kind(
            "okta",
            rf"{verb.removesuffix('e')}{ING} {_ACCOUNT}(?: in okta)?",
            _lock(verb, status),
        )
        for verb, status in (("deactivate", "DEPROVISIONED"), ("suspend", "SUSPENDED"))
    },
    **{
        f"{tool}.{noun}": Kind(tool, f"{_MAKE} {_in(tool, noun)}", _make(tool, noun, call), _in(tool, noun))
        for tool, (call, nouns) in _MADE.items()
        for noun in nouns.split()
    },
    "tell": Kind(
        "", rf"(?:{TELL}|answers?) <who>(?: know| back)?|(?:repl(?:y|ies)|answers|responds?)", _tell
    ),
}
