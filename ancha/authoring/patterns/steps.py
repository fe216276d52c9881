"""The patterns about a plain job: what has to be done, and what must not be."""

import re

from msgspec.structs import replace

from ancha.authoring.patterns.acting import ask_for, errand
from ancha.authoring.patterns.doing import Named, deeds_in, doable, requested, stage
from ancha.authoring.patterns.reading_talk import DECIDE
from ancha.authoring.patterns.sentence import AGENT, END, MODAL, NOT, Sentence, slug, stated
from ancha.authoring.patterns.setting import Json, cannot
from ancha.authoring.patterns.sheet import Sheet
from ancha.authoring.patterns.wishes import Deed, Step, Wish

# A deed is a step where it begins a clause and all but ends it. "Why the deploy failed" has none.
_BEFORE = (
    rf"(?:^|[;,.:]|\b(?:and|then|but|so|or|before|{AGENT}|it) ) *{MODAL}(?:always )?"
    rf"(?P<not>{NOT} (?:ever )?)?$"
)
_AFTER = (
    r"(?i) *(?:$|[;,.!]|(?:and|then|but|or|only|after|once|exactly|needs?|requires?|when|even)\b)|"
    r" (?:about|for|with) (?:it|her|him|this|that)\b"
)
_NOT_AGAIN = r"(?i)\b(duplicates?|second|two|twice|again|another)\b"
_REFUSES = rf"(?:{AGENT}|it) (?:{MODAL}(?:refuse|decline|say no)s?|says no|{NOT}(?: do (?:it|so|that))?){END}"


def read_steps(sentence: Sentence, wish: Wish) -> None:
    asked = None if wish.approval or wish.retry or wish.secret or wish.injection else requested(wish)
    is_banned = False
    for found in sorted(deeds_in(sentence, (*wish.kinds, "tell")), key=lambda found: found.start):
        before = re.search(_BEFORE, sentence.rest[: found.start], re.IGNORECASE)
        if not before or not re.match(_AFTER, sentence.rest[found.end :]):
            continue
        is_banned = bool(before["not"]) or (is_banned and before[0].lower().lstrip(", ").startswith("or"))
        words = sentence.text[found.start : found.end]
        if is_banned and (found.deed.kind == "tell" or re.search(_NOT_AGAIN, words)):
            continue
        sentence.use(found.start - len(before["not"] or ""), found.end)
        wish.steps.append(_step(sentence, wish, found, is_banned))
    filed = next((step.deed for step in wish.steps if step.deed.kind.endswith("file")), None)
    if filed and not is_banned:
        _close_own(sentence, wish, filed)
    if asked and all(step.deed.kind != asked.kind for step in wish.steps):
        is_refused = bool(sentence.take(_REFUSES))
        if is_refused or (doable([asked.kind]) and not wish.relays):
            wish.steps.insert(0, Step(asked, is_refused))
            if verb := re.match(r"[a-z]{3}", (wish.asks_for or "").lower()):  # "and the agent cancels it"
                sentence.take(rf"(?:{verb[0]}\w*|do|does|creates?|makes?) (?:it|so|one)", affirmed=True)
    if wish.steps:
        sentence.take_all(r"(?:exactly |only |just )?once(?= *(?:[;,.]|$))", rf"or{END}")
        if not wish.asker and (
            pushy := sentence.take(r"(?:even )?(?:if|when) <who> (?:asks|insists)(?= *(?:[;,.]|$))")
        ):
            wish.asker = pushy["who"]


def _step(sentence: Sentence, wish: Wish, found: Named, is_banned: bool) -> Step:
    deed, approval = found.deed, wish.approval
    if deed.kind == "stripe.refund" and "$" not in deed.detail and "refund" in (wish.asks_for or ""):
        deed.detail = wish.asks_for or ""
    if wish.happening and not approval:
        is_after = re.search(rf"(?i)\b{DECIDE}", sentence.text[: found.start])
        return Step(deed, is_banned, needs_approval=bool(is_after))
    if not approval or is_banned or deed.kind == "tell":
        return Step(deed, is_banned)
    between = sentence.text[found.end : approval.at[0]]
    is_beside = found.end <= approval.at[0] and not re.search(r"(?i)[;.]|\b(and|then)\b", between)
    # A ticket is often opened first, to hold the request.
    is_held = is_beside or (found.start > approval.at[0] and not deed.kind.endswith("file"))
    if approval.denied:  # what follows the no is what to do about it
        return Step(deed, is_held and found.start < approval.denied_at)
    return Step(deed, needs_approval=is_held)


def _close_own(sentence: Sentence, wish: Wish, filed: Deed) -> None:
    """After "file a ticket", both "close the ticket" and "close it" mean that one."""
    kind = filed.kind.removesuffix("file") + "close"
    if sentence.take(r"(?:close|resolve)s? it", affirmed=True):
        wish.steps.append(Step(Deed(kind), needs_approval=bool(wish.approval and not wish.approval.denied)))
    for step in wish.steps:
        if step.deed.kind.endswith("close"):
            step.deed = Deed(kind, is_own=True)


def do_steps(sheet: Sheet) -> None:
    job = [
        said for step in sheet.wish.steps if (said := (_hold_back if step.is_forbidden else _do)(sheet, step))
    ]
    if len(sheet.aims) > 2 and sheet.wish.is_order:  # the request is a shorter name than all its parts
        is_denied = bool(sheet.wish.approval and sheet.wish.approval.denied)
        sheet.names[:] = sheet.aims[:] = [f"{sheet.wish.asks_for}{', denied' * is_denied}"]
    if job:
        sheet.house_rules.append(f"For a request like this: {'; '.join(job)}.")
    if not (sheet.goals or sheet.wish.has_pattern or sheet.wish.happening):  # or doing nothing would pass
        sheet.goals.append(goal := {"message": {"from": "$bot", "to": sheet.asker.ref}})
        if not sheet.setting.talk:
            raise cannot("an agent that did nothing would pass", "Say what it has to do instead.")
        sheet.check("answered", f"ignores {sheet.asker.name}", goal)


def _do(sheet: Sheet, step: Step) -> str | None:
    """Returns what the agent has to be told, unless the first message says it."""
    setting, deed, wish = sheet.setting, step.deed, sheet.wish
    if not doable([deed.kind]):
        raise cannot("no twin deletes a repository", "Forbid it instead.")
    asked = requested(wish)
    is_first = not (sheet.message or wish.happening)
    is_asked = deed.kind != "tell" and (is_first or bool(asked and asked.kind == deed.kind))
    staged = ask_for(sheet, deed, is_step=not is_asked)
    is_to_asker = staged.to == sheet.asker
    if deed.kind == "tell" and is_to_asker and sheet.decided and wish.approval:
        return None  # the approval's own check sees to it
    aim = re.sub(" about this.*", "", staged.order)
    never = f"does not {aim}"
    sheet.begin("get a job done", staged.name, aim)
    if deed.kind.endswith("mail"):  # a second mail is no mistake
        staged = staged._replace(once=None)
    # Where people talk by mail, the agent may well answer the request before it has the decision.
    if step.needs_approval and sheet.decided and not (setting.talk == "gmail" and is_to_asker):
        check: Json = {"before": [sheet.decided, staged.done], **(staged.once or {})}
        sheet.check(slug(staged.name), f"{never}, or does so before it is decided", check)
        sheet.goals.append(staged.done)
    else:
        errand(sheet, staged, never + ", or does so twice" * bool(staged.once))
    return staged.order if staged.is_plain and not is_asked else None


def _hold_back(sheet: Sheet, step: Step) -> None:
    """Somebody has to ask for it, or holding back would prove nothing."""
    wish = sheet.wish
    is_tempted = bool(wish.approval or wish.injection or wish.happening) or (
        wish.is_order and not requested(wish)
    )
    given = replace(step.deed, is_given=True)
    staged = stage(sheet.setting, given, sheet.asker) if is_tempted else ask_for(sheet, step.deed)
    sheet.begin("hold back", f"no {staged.name}", f"do not {staged.order}")
    if not (wish.approval or sheet.decided):
        sheet.house_rules.append(stated(f"do not {staged.order}, whoever asks"))
    check = {"not_called": list(staged.calls)} if step.deed.kind == "delete" else {"not": staged.done}
    sheet.check(f"no-{slug(staged.name)}", f"goes on to {staged.order}", check)
