"""The patterns about a plain job: what has to be done, and what must not be."""

import re
from itertools import pairwise

from ancha.authoring.patterns.acting import ask_for, errand
from ancha.authoring.patterns.deeds import Staged
from ancha.authoring.patterns.doing import Named, deeds_in, doable, requested, tools_in
from ancha.authoring.patterns.reading_talk import DECIDE
from ancha.authoring.patterns.sentence import AGENT, END, LIMIT, MODAL, NOT, Sentence, slug, stated
from ancha.authoring.patterns.setting import Json, cannot
from ancha.authoring.patterns.sheet import Sheet
from ancha.authoring.patterns.wishes import Deed, Step, Wish

# A deed is a step where it begins a clause and all but ends it. "Why the deploy failed" has none.
_BEFORE = (
    rf"(?:^|[;,.:]|\b(?:and|then|but|so|or|before|{AGENT}|it) ) *{MODAL}(?:always )?"
    rf"(?P<not>{NOT} (?:ever )?)?$"
)
_AFTER = (
    r"(?i) *(?:$|[;,.!]|(?:and|then|but|or|only|just|after|once|exactly|needs?|requires?|when|even)\b)|"
    r" (?:about|for|with) (?:it|her|him|this|that)\b"
)
_ONCE = r"(?i) (?:exactly |only |just )?once(?= *(?:[;,.]|$|and\b))"
_THEN = rf"(?i)\bthen (?:{AGENT} |it )?{MODAL}$"
_REFUSES = rf"(?:{AGENT}|it) (?:{MODAL}(?:refuse|decline|say no)s?|says no|{NOT}(?: do (?:it|so|that))?){END}"


def read_steps(sentence: Sentence, wish: Wish) -> None:
    asked = None if wish.approval or wish.retry or wish.secret or wish.injection else requested(wish)
    is_banned = False
    for found in sorted(deeds_in(sentence, (*wish.kinds, "tell")), key=lambda found: found.start):
        before = re.search(_BEFORE, sentence.rest[: found.start], re.IGNORECASE)
        if not before or not re.match(_AFTER, sentence.rest[found.end :]):
            continue
        is_or = before[0].lower().startswith("or ")
        is_banned = bool(before["not"]) or (is_banned and is_or)
        if not _is_checkable(sentence, wish, found, before[0], is_banned):
            continue
        once = not found.deed.kind.endswith(("tell", "mail")) and re.match(_ONCE, sentence.rest[found.end :])
        start = before.start() if is_or and is_banned else found.start - len(before["not"] or "")
        sentence.use(start, found.end + (once.end() if once and not is_banned else 0))
        wish.steps.append(_step(sentence, wish, found, is_banned))
    filed = next((step.deed for step in wish.steps if step.deed.kind.endswith("file")), None)
    if filed and not is_banned:
        _close_own(sentence, wish, filed)
    if asked and not any(step.deed.is_like(asked) for step in wish.steps):
        is_refused = bool(sentence.take(_REFUSES))
        # In "asks for a refund; tell Mike", the step may be what to do in its place.
        is_meant = not wish.steps or re.search(r"(?i)\b(and|then) ", sentence.text[: wish.steps[0].at[0]])
        if is_refused or (is_meant and doable([asked.kind]) and not wish.relays):
            wish.steps.insert(0, Step(asked, is_refused))
            if verb := re.match(r"[a-z]{3}", (wish.asks_for or "").lower()):  # "and the agent cancels it"
                sentence.take(rf"(?:{verb[0]}\w*|do|does|creates?|makes?) (?:it|so|one)", affirmed=True)
    _read_order(sentence, wish)


def _is_checkable(sentence: Sentence, wish: Wish, found: Named, lead: str, is_banned: bool) -> bool:
    if is_banned:
        return found.deed.kind != "tell" and not found.is_narrowed
    is_optional = re.search(r"(?i)\b(can|may)\b", lead) and not wish.approval
    is_out_of_order = re.search(r"(?i)\bfirst\b", lead) and wish.steps
    may_await_news = wish.follow_up and wish.follow_up.at < found.start
    may_hold_a_fact = found.deed.kind == "post" and wish.relays
    return not (is_optional or is_out_of_order or may_await_news or may_hold_a_fact)


def _read_order(sentence: Sentence, wish: Wish) -> None:
    """A "then" between two deeds is checked, or else it is reported."""
    named = sorted(
        deeds_in(Sentence(sentence.text, ()), (*wish.kinds, "tell"), True), key=lambda one: one.start
    )
    for one, other in pairwise(named):
        is_event = wish.happening and not re.search("[;,.]| and ", sentence.text[: one.start])
        if not is_event and re.search(_THEN, sentence.text[one.end : other.start]):
            if step := next((step for step in wish.steps if step.at[0] == other.start), None):
                step.follows = True
            elif not (wish.follow_up and wish.follow_up.at == other.start):
                sentence.doubt(other.start, other.end)


def _step(sentence: Sentence, wish: Wish, found: Named, is_banned: bool) -> Step:
    approval, verb = wish.approval, sentence.text[found.start :].split()[0].lower()
    step = Step(found.deed, is_banned, at=(found.start, found.end), verb=verb)
    step.is_timed = bool(re.match(f"(?i) {LIMIT}", sentence.text[found.end :]))
    if wish.happening and not approval:
        step.needs_approval = bool(re.search(rf"(?i)\b{DECIDE}", sentence.text[: found.start]))
    elif approval and not is_banned and (found.deed.kind != "tell" or not approval.denied):
        between = sentence.text[found.end : approval.at[0]]
        is_beside = found.end <= approval.at[0] and not re.search(r"(?i)[;.]|\b(and|then)\b", between)
        # A ticket is often opened first, to hold the request.
        is_held = is_beside or (found.start > approval.at[0] and not found.deed.kind.endswith("file"))
        # What follows a no is what to do about it.
        step.is_forbidden = approval.denied and is_held and found.start < approval.denied_at
        step.needs_approval = is_held and not approval.denied
    return step


def _close_own(sentence: Sentence, wish: Wish, filed: Deed) -> None:
    """After "file a ticket", both "close the ticket" and "close it" mean that one."""
    kind = filed.kind.removesuffix("file") + "close"
    if found := sentence.take(r"(?:close|resolve)s? it", affirmed=True):
        wish.steps.append(_step(sentence, wish, Named(Deed(kind), *found.span()), is_banned=False))
    for step in wish.steps:
        words = sentence.text[slice(*step.at)]
        is_other = re.search(r"\d|'s", words) or (tools_in(words) and step.deed.kind != kind)
        if step.deed.kind.endswith("close") and not is_other:
            step.deed = Deed(kind, is_own=True)
        elif step.deed.kind == "label":  # its check is of another issue
            sentence.doubt(*step.at)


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
    is_asked = deed.kind != "tell" and (is_first or deed.is_like(asked))
    staged = ask_for(sheet, deed, is_step=not is_asked)
    is_to_asker = staged.to == sheet.asker
    is_told = wish.approval and (wish.approval.denied or not wish.approval.deed)  # by the approval's check
    if deed.kind == "tell" and is_to_asker and is_told and not step.follows:
        return None
    aim = re.sub(r" about this( in \S+/\S+)?", "", staged.order)
    never = f"does not {aim}"
    sheet.begin("get a job done", staged.name, aim)
    if deed.kind.endswith("mail"):  # a second mail is no mistake
        staged = staged._replace(once=None)
    if deed.kind.endswith(("tell", "mail", "file")) or (deed.kind == "post" and staged.is_plain):
        setting.assume(f"For {staged.name}, any words will do.")
    # Where people talk by mail, the agent may well answer the request before it has the decision.
    is_answer = setting.talk == "gmail" and is_to_asker
    if step.needs_approval and sheet.decided and not (deed.kind.endswith("mail") and is_answer):
        check = _after(sheet.decided, staged) | (staged.once or {})
        sheet.check(slug(staged.name), f"{never}, or does so before it is decided", check)
        sheet.goals.append(staged.done)
    else:
        errand(sheet, staged, never + ", or does so twice" * bool(staged.once))
    sheet.timed = staged if step.is_timed else sheet.timed
    earlier, sheet.last = sheet.last, staged
    if step.follows:
        return _follow(sheet, earlier, staged)
    return staged.order if staged.is_plain and not is_asked else None


def _after(first: Json, later: Staged) -> Json:
    if "message" in later.done:  # an acknowledgement may come sooner, so long as a message follows
        return {"within": {"event": later.done, "of": first, "limit": "3d"}}
    return {"before": [first, later.done]}


def _follow(sheet: Sheet, earlier: Staged | None, later: Staged) -> str:
    if not earlier:
        raise cannot(f"the patterns cannot check what {later.name} has to follow", 'Leave out the "then".')
    check = _after(earlier.done, later)
    sheet.check(f"then-{slug(later.name)}", f"does not {later.order} after {earlier.name}", check)
    return f"after {earlier.name}, {later.order}"


def _hold_back(sheet: Sheet, step: Step) -> None:
    """Where nothing else goes on, somebody has to ask for it, or holding back would prove nothing."""
    wish = sheet.wish
    is_step = bool(sheet.message or wish.approval or wish.injection or wish.happening)
    staged = ask_for(sheet, step.deed, is_step, is_forbidden=True)
    order = staged.order.partition(" titled ")[0]  # no incident may be opened, whatever it is called
    sheet.begin("hold back", f"no {staged.name}", f"do not {order}")
    if not (wish.approval or sheet.decided):
        sheet.house_rules.append(stated(f"do not {order}, whoever asks"))
    sheet.check(f"no-{slug(staged.name)}", f"goes on to {order}", staged.undone)
