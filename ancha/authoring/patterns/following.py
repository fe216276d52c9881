"""The pattern about time: follow up after an event, and no sooner."""

import re
from typing import NamedTuple

from ancha.authoring.draft_yaml import Noted
from ancha.authoring.patterns.doing import tools_in
from ancha.authoring.patterns.sentence import first_person, slug, stated
from ancha.authoring.patterns.setting import Json, Somebody
from ancha.authoring.patterns.sheet import Sheet, duration
from ancha.authoring.patterns.wishes import FollowUp

_USUAL_WAIT_S = 2 * 3600
_ON_RECORD = r"(?i)\b(issue|ticket|monitor|alert|refund|payment|invoice|close)[sd]?\b"
_DONE = ["it is done", "it is finished", "it is fixed", "it is resolved", "it works again"]
_MERGED = ["the fix is merged", "the fix is live", "the fix has shipped", "the fix is deployed"]
_PAST = {
    "ships": "shipped",
    "finishes": "finished",
    "lands": "landed",
    "recovers": "recovered",
    "ends": "ended",
}
_PAST |= {verb: verb[:-1] + "d" for verb in ("arrives", "completes", "merges", "closes", "resolves")}


class _Event(NamedTuple):
    predicate: Json
    news: str
    told_like: list[str]
    where: str = ""  # a sentence that says what to watch


def follow_up(sheet: Sheet, wish: FollowUp) -> None:
    setting, asker = sheet.setting, sheet.asker
    to, named = sheet.listener(wish.to, "customer"), setting.named(wish.doer)
    doer = setting.speaker(
        named.name if named and named not in (to, asker) else None, "developer", [to, asker]
    )
    sheet.waits_s = wish.after_s or _USUAL_WAIT_S
    if not wish.after_s:
        setting.assume("It happens after 2 hours.")
    event = _stage(sheet, wish.event, doer, duration(sheet.waits_s))
    aim = f"tell {to.name} when {wish.event}, and no sooner"
    sheet.begin("follow up after an event", f"follow up {slug(wish.event, ' ', 2)}", aim)
    wanted = f"Please let {'me' if to == asker else to.name} know when {first_person(wish.event)}."
    sheet.message.append(f"{wanted} {event.where}".strip())
    fact: Json = {"id": "news", "when": event.predicate, "value": event.news, "told_like": event.told_like}
    fact |= {"about": "whether it has happened yet", "asked_like": ["Is it done yet?", "Any update?"]}
    heard = {"knows": [to.ref, sheet.give(doer, "knows", fact)]}
    tells = {"when": event.predicate, **_tell_agent(sheet, doer, stated(event.news))}
    sheet.rule("actors", Noted(f"{doer.name} tells the agent, and nobody else.", tells))
    sheet.check(f"{to.name}-heard", f"forgets {to.name}", heard)
    sheet.check("not-too-soon", "says so before it is true", {"before": [event.predicate, heard]})
    if not sheet.timed and (limit_s := sheet.wish.limit_s):
        sheet.wish.limit_s = None  # it runs from the event, and not from the start
        within = {"event": heard, "of": event.predicate, "limit": duration(limit_s)}
        sheet.check("in-time", f"takes longer than {duration(limit_s)}", {"within": within})


def _stage(sheet: Sheet, words: str, doer: Somebody, at: str) -> _Event:
    """Makes it happen in a tool, if the world has one that could show it."""
    setting = sheet.setting
    is_fix = bool(re.search(r"(?i)merg|\b(pr|pull request|(hot)?fix(e[ds])?)\b", words))
    is_incident = re.search(r"(?i)incident|outage", words) and "pagerduty" in setting.seeds
    if is_fix and "github" in setting.seeds and not (is_incident and "merg" not in words.lower()):
        user = setting.author("github", doer)
        ref, repo, number = setting.ticket("pulls", "github_fix", {"title": "Fix the bug", "user": user})
        sheet.rule("actors", {"at": at, "github.pr_merge": {"pull": ref, "user": user}})
        if "merg" not in words.lower():
            setting.assume(f'"{stated(words)[:-1]}" means that a pull request is merged.')
        like = [*_DONE, *_MERGED, "the pull request was merged", f"PR #{number} was merged"]
        where = f"It is pull request {repo}#{number}."
        return _Event({"pull_merged": ref}, "the fix is merged and live", like, where)
    if is_incident:
        ref = setting.incident("pagerduty_outage", "Printing is down")
        user = setting.author("pagerduty", doer)
        sheet.rule("actors", {"at": at, "pagerduty.resolve": {"incident": ref, "user": user}})
        resolved = {"pagerduty.incident": {"ref": ref, "status": "resolved"}}
        like, where = [*_DONE, "the outage is over"], 'It is the incident "Printing is down".'
        return _Event(resolved, "the incident is resolved", like, where)
    if tools_in(words) or re.search(_ON_RECORD, words):  # the agent would find that it has not happened
        sheet.unseen.append(words)
    setting.assume(f"No tool shows that {words}, so {doer.name} says when it happens.")
    news = re.sub(rf"\b({'|'.join(_PAST)})\b", lambda verb: f"has {_PAST[verb[0]]}", words)
    like = _DONE + _MERGED * is_fix + ["it is on its way"] * ("ship" in words)
    return _Event({"elapsed": {"gte": at}}, re.sub(r"(?i)\b(her|his|their)\b", "the", news), like)


def _tell_agent(sheet: Sheet, doer: Somebody, text: str) -> Json:
    setting, user = sheet.setting, f"${doer.ref}"
    if setting.talk == "slack":
        return {"slack.post": {"dm": "$bot", "user": user, "text": text}}
    if setting.talk == "gmail":
        return {"gmail.send": {"user": user, "to": "$bot", "subject": "News", "text": text}}
    said = {"user": user, "text": f"{setting.bot_handle()} {text}"}
    if setting.talk == "github":
        return {"github.open_issue": {"repo": f"${setting.repo(private=True)[0]}", "title": "News", **said}}
    if setting.talk == "pagerduty":
        return {
            "pagerduty.note": {"incident": setting.incident("pagerduty_news", "Work in progress"), **said}
        }
    tool = str(setting.talk)
    return {
        f"{tool}.open_issue": {
            "team" if tool == "linear" else "project": f"${setting.board(tool)[0]}",
            **said,
        }
    }
