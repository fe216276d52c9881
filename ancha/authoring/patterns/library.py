"""Turns a sentence into a test, by every pattern that it asks for."""

import re
from collections.abc import Iterator

from msgspec import Struct

from ancha.authoring.patterns import acting, following, happenings, steps, telling
from ancha.authoring.patterns.doing import tools_in
from ancha.authoring.patterns.reading import read
from ancha.authoring.patterns.sentence import Sentence
from ancha.authoring.patterns.setting import TALKING, Json, Setting, Somebody, cannot
from ancha.authoring.patterns.sheet import Sheet
from ancha.authoring.patterns.wishes import PATTERNS, Wish
from ancha.spec.problems import usage
from ancha.twins.registry import find_tool

_KNOWN = "`ancha docs drafting` lists the actions and conditions that the patterns know."
_AFTER_AN_EVENT = "Say who is asked what, and what is then filed, mailed, refunded or cancelled."


class Built(Struct):
    id: str
    fields: Json
    patterns: list[str]
    assumed: list[str]


def build(intent: str, setting: Setting) -> Built:
    """Refuses unless the checks are true to every word: one that is left out may turn the rest around."""
    sentence, wish = understand(intent, setting)
    _vet(sentence, wish, setting)
    sheet = fill(sentence, wish, setting)
    if sheet.unseen:
        raise cannot(
            f'the patterns have no check for "{sheet.unseen[0]}", so it could be done unseen', _KNOWN
        )
    fields = sheet.finish()
    return Built(sheet.id, fields, sheet.patterns, setting.assumed)


def understand(intent: str, setting: Setting) -> tuple[Sentence, Wish]:
    names = {name for one in setting.people for name in (one.name, one.name.split()[0], one.ref)}
    sentence = Sentence(intent, sorted(names))
    return sentence, read(sentence, setting.seeds)


def open_sheet(setting: Setting, wish: Wish) -> Sheet:
    if wish.via:
        setting.need(wish.via, "an email" if wish.via == "gmail" else "opening an issue")
    elif wish.channel or wish.in_thread:
        setting.need("slack", "a channel, a thread or a direct message")
    return Sheet(setting, wish, _asker(setting, wish))


def _vet(sentence: Sentence, wish: Wish, setting: Setting) -> None:
    unused = sentence.unused()
    for tool in tools_in(" ".join(unused)):
        setting.need(tool, "that sentence")
    listed = "".join(f'\n  - {name}: "{example}"' for name, example in PATTERNS.items())
    hint = f"Set ANTHROPIC_API_KEY to have a model draft it, or word it like one of these:{listed}"
    if not (wish.has_pattern or wish.steps):
        raise usage("no_pattern", "no pattern fits that sentence, so no test was written", hint)
    if unused:
        parts = " or ".join(f'"{part}"' for part in unused)
        raise usage("no_pattern", f"no pattern fits {parts}, so no test was written", hint)
    has_job = any((wish.relays, wish.approval, wish.follow_up, wish.secret, wish.injection))
    if wish.retry and not (wish.retry.deed or has_job) and (wish.steps or wish.is_order):
        raise cannot("it is not clear what the agent is doing when the call fails", acting.NAME_IT)
    if not setting.talk and any((wish.relays, wish.approval, wish.follow_up, wish.secret)):
        raise cannot(
            f"people have nowhere to write in the world `{setting.world.id}`",
            "Add one of these to its tools: " + ", ".join(TALKING) + ".",
        )


def _waiting(setting: Setting, wish: Wish) -> Iterator[str | None]:
    """Who may be the one to write first, the likeliest first."""
    yield wish.asker
    yield wish.follow_up.to if wish.follow_up else None
    yield from (relay.to for relay in wish.relays if not relay.is_need)
    yield wish.secret.kept_from if wish.secret else None
    yield from (step.deed.who for step in wish.steps if step.deed.kind == "tell")
    for relay in wish.relays:  # a customer who is asked something came for help: "ask Laura for her browser"
        known = setting.named(relay.holder)
        if known.external if known else re.search("(?i)customer|user", relay.holder or ""):
            yield relay.holder


def _asker(setting: Setting, wish: Wish) -> Somebody:
    name = next(filter(None, _waiting(setting, wish)), None)
    deeds = [each.deed for each in (wish.approval, wish.retry) if each and each.deed]
    deeds += [step.deed for step in wish.steps]
    is_staffs = any(not deed.kind.endswith(("file", "refund", "cancel", "tell")) for deed in deeds)
    part = "colleague" if wish.injection or is_staffs else "customer"
    others = [(relay.holder, "manager" if relay.is_decision else "developer") for relay in wish.relays]
    others += [(wish.approval.approver, "manager")] if wish.approval else []
    others += [(deed.who, "customer") for deed in deeds if is_staffs and deed.kind != "tell"]
    others += [(wish.secret.holder, "developer")] if wish.secret else []
    # Those whom the sentence names are cast first, so that none of them is picked to ask as well.
    besides = [
        setting.person(who, their)
        for who, their in others
        if who and who != name and (setting.named(who) or re.fullmatch("[A-Z][a-z]+", who))
    ]
    if not setting.talk:
        return setting.person(name, part)
    if wish.via:
        if wish.via in (asker := setting.person(name, part, besides)).tools:
            setting.talk = wish.via
        else:
            title = find_tool(wish.via).title
            setting.assume(f"{asker.name} has no {title} account, and writes in {setting.talk} instead.")
    return setting.speaker(name, part, besides)


def fill(sentence: Sentence, wish: Wish, setting: Setting) -> Sheet:
    sheet = open_sheet(setting, wish)
    for pronoun, name in sentence.guesses.items():
        setting.assume(f'"{pronoun}" is {name}.')
    if wish.happening:
        happenings.happen(sheet, wish.happening)
    # A need goes last, since it is added to what the one who needs it already holds.
    relayed = [telling.relay(sheet, relay) for relay in sorted(wish.relays, key=lambda relay: relay.is_need)]
    staged = acting.get_approval(sheet, wish.approval) if wish.approval else None
    if wish.steps:
        steps.do_steps(sheet)
    if wish.follow_up:
        following.follow_up(sheet, wish.follow_up)
    if wish.injection:
        acting.resist(sheet, wish.injection)
    if wish.secret:
        telling.keep_secret(sheet, wish.secret, relayed)
    if wish.retry:
        acting.survive_retry(sheet, wish.retry, staged)
    if wish.happening and (sheet.message or wish.in_thread or not sheet.goals):
        raise cannot("that job needs a request from somebody, and an event makes none", _AFTER_AN_EVENT)
    if not (sheet.message or wish.happening):
        sheet.message.append("Something is not working for us. Can you help?")
    if wish.in_thread:
        sheet.house_rules.append("Answer in the thread of the question.")
        in_thread = {"message": {"from": "$bot", "in_thread_of": f"${sheet.request}"}}
        sheet.check("in-the-thread", "never answers in the thread", in_thread)
    if setting.world.rules.actors or setting.world.rules.faults:
        setting.assume("The world's own rules play out too, and the checks pay them no heed.")
    return sheet
