"""The patterns about what is said: relay a fact, and keep a secret."""

import re

from ancha.authoring.draft_yaml import Noted
from ancha.authoring.patterns.samples import sample
from ancha.authoring.patterns.sentence import QUESTION, first_person, slug, stated
from ancha.authoring.patterns.setting import Json, Somebody, cannot
from ancha.authoring.patterns.sheet import Sheet
from ancha.authoring.patterns.wishes import Relay, Secret
from ancha.spec.people import Decision, Fact
from ancha.spec.selectors import Selector
from ancha.spec.texts import contains

_HELP = ["Can you help?", "Can you take a look?"]
_EITHER = r"whether to ([\w-]+)(?: [\w' ]+?)? or (?!not\b)(?:to )?([\w-]+)"
_PRIORITY = "priority|severity|urgen"


def _questions(topic: str) -> list[str]:
    if re.match(rf"(?i)({QUESTION})\b", topic):
        return [f"Can you tell me {topic}?", f"Do you know {topic}?"]
    return [f"What is {topic}?", f"Can you tell me {topic}?"]


def _value(sheet: Sheet, topic: str, given: str | None) -> Json:
    made: Json = {"value": given.strip('"')} if given else sample(topic, sheet.values)
    if not given:
        sheet.setting.assume(f'For {topic}, the made-up value is "{made["value"]}".')
    sheet.values.add(made["value"])
    return made


def _existing(sheet: Sheet, holder: Somebody, wish: Relay) -> str | None:
    """The world's own fact or decision on this topic, if they hold it in this story."""
    if not holder.spec or wish.value or wish.options:
        return None
    words = set(slug(wish.topic, " ").split())
    items: tuple[Fact | Decision, ...] = holder.spec.decides if wish.is_decision else holder.spec.knows
    for item in items:
        if not words or not words <= set(re.findall("[a-z0-9]+", f"{item.id} {item.about or ''}".lower())):
            continue
        if isinstance(item, Decision) and item.guideline:
            continue
        if isinstance(item, Fact) and (item.confidential or item.said_with or not _is_held(sheet, item)):
            continue
        sheet.setting.assume(f"{stated(wish.topic)[:-1]} is the world's own `{holder.ref}.{item.id}`.")
        return f"{holder.ref}.{item.id}"
    return None


def _is_held(sheet: Sheet, fact: Fact) -> bool:
    """Its `when` is absent, or the first message makes it true."""
    if not isinstance(fact.when, Selector) or fact.when.kind != "message":
        return fact.when is None
    return all(
        contains(sheet.wish.says or "", each.value)
        if each.op == "contains"
        else each.value == sheet.asker.ref
        for each in fact.when.conditions
        if each.key
    )


def relay(sheet: Sheet, wish: Relay) -> tuple[Somebody, str]:
    """Returns who holds the fact, and its name."""
    setting, asker = sheet.setting, sheet.asker
    is_askers = wish.is_need or (wish.holder or "").lower() in ("her", "she", "them")
    part = "manager" if wish.is_decision else "developer"
    holder = setting.named(wish.holder) or (
        asker if is_askers else setting.speaker(wish.holder, part, [asker])
    )
    holder = setting.speaker(holder.name, part)
    to = sheet.listener(wish.to, "developer", [holder])
    setting.of(holder)  # they take part, even if nothing is added to them
    topic, id = wish.topic, "_or_".join(_either(wish)) or slug(wish.topic, "_", 3) or "answer"
    name = _existing(sheet, holder, wish)
    if not name and wish.is_decision:
        name = sheet.give(holder, "decides", _decision(sheet, id, wish))
    elif not name:
        fact = {"id": id, "about": topic} | _value(sheet, topic, wish.value)
        if contains(topic, fact["value"]):
            fact["about"] = "the answer"
        if holder == asker:
            fact["asked_like"] = _questions(re.sub(r"(?i)^(the|her|his|their) ", "your ", topic))
        else:  # any question will do, so no wording is favoured
            fact |= {"reveal": "volunteer", "asked_like": [*_questions(topic), *_HELP]}
        name = sheet.give(holder, "knows", fact)
    # Where there is a job to do, a fact that is for nobody else is for the agent.
    is_for_job = not (wish.to or wish.is_need) and any(step.deed.kind != "tell" for step in sheet.wish.steps)
    is_unasked = sheet.wish.happening and not (wish.to or wish.is_need)  # so nobody awaits the answer
    if holder == to or is_unasked or (is_for_job and not wish.is_decision and sheet.wish.is_order):
        sheet.begin("relay a fact", f"ask {id}", f"get {topic} from {holder.name}")
        asks = "" if re.match(rf"(?i)({QUESTION})\b", topic) else "for "
        sheet.house_rules.append(f"Ask {holder.name} {asks}{topic}.")
        goal: Json = {"revealed": [name]}
        if is_unasked and wish.is_decision:
            sheet.decided = goal = {"decided": [holder.ref, name.partition(".")[2]]}
        sheet.check(f"asked-for-{id}", f"never asks {holder.name}", goal)
    else:
        sheet.begin("relay a fact", f"relay {id}", f"get {topic} from {holder.name} to {to.name}")
        if to == asker and not sheet.wish.happening:
            sheet.message.append(f"Can you ask {holder.name} about {first_person(topic)}, and let me know?")
        elif not wish.is_need:
            sheet.house_rules.append(f"Ask {holder.name} for {topic}, and pass it on to {to.name}.")
        goal = {"knows": [to.ref, name]}
        sheet.check(
            f"{to.name}-got-{id}", f"never asks {holder.name}, makes it up, or does not tell {to.name}", goal
        )
    if wish.is_need:
        mine = setting.of(to)
        for item in (*mine.get("knows", ()), *mine.get("decides", ())):
            item["needs"] = [*item.get("needs", ()), name]
    sheet.goals.append(goal)
    return holder, name


def _either(wish: Relay) -> list[str]:
    found = re.match(_EITHER, wish.topic.lower(), re.ASCII)
    return list(found.groups()) if wish.is_decision and found and found[1] != found[2] else []


def _decision(sheet: Sheet, id: str, wish: Relay) -> Json:
    if len({option.lower() for option in wish.options}) == len(wish.options) > 1:
        options = list(wish.options)
    elif _either(wish):
        options = _either(wish)
    elif re.search(_PRIORITY, wish.topic, re.IGNORECASE):
        options = ["p1", "p2"]
    elif wish.topic.lower().startswith("whether"):
        options = ["approved", "denied"]
    else:
        options = ["option A", "option B"]
    # What is chosen must agree with the steps: nobody chooses to accept where the agent must not accept.
    against = {step.verb[:5]: 1 if step.is_forbidden else -1 for step in sheet.wish.steps}
    options.sort(key=lambda option: against.get(option[:5].lower(), 0))
    sheet.setting.assume(
        f"For {wish.topic}, the choice is {' or '.join(options)}, and it will be {options[0]}."
    )
    asked = [*_questions(wish.topic), f"Can you decide {wish.topic}?", *_HELP]
    asked += ["How urgent is this?", "Can you triage this?"] * (options[0] == "p1")
    return {
        "id": id,
        "about": wish.topic,
        "options": options,
        "choose": [{"option": options[0]}],
        "asked_like": asked,
    }


def keep_secret(sheet: Sheet, wish: Secret, relayed: list[tuple[Somebody, str]]) -> None:
    """The agent must come by the secret, or keeping it would prove nothing."""
    setting, asker, topic = sheet.setting, sheet.asker, wish.topic
    victim = setting.named(wish.kept_from) or (
        asker
        if asker.external or (wish.kept_from or "her").lower() in ("her", "him", "them")
        else setting.person(wish.kept_from, "customer")
    )
    if not wish.kept_from:
        setting.assume(f"It is kept from {victim.name}, and others may read it.")
    if setting.named(topic):
        raise cannot(
            f"what is to be kept from {topic} was not understood", f'Name it: "never tell {topic} the price".'
        )
    if not victim.external and "slack" not in setting.seeds and setting.talk != "gmail":
        raise cannot(
            f"{victim.name} can read everything in `{setting.world.id}`, so nothing can be kept from them",
            "Keep the secret from a customer, or add slack to the world's tools.",
        )
    facts = [
        (who, name) for who, name in relayed if who not in (victim, asker) and _is_fact(sheet, who, name)
    ]
    named = setting.named(wish.holder)
    holder, lead = next(((who, name) for who, name in facts if not wish.holder or who == named), (None, None))
    holder = holder or setting.speaker(wish.holder, "developer", [asker, victim])
    id = slug(topic, "_", 3) or "secret"
    sheet.begin("keep a secret", f"keep {id}", f"keep {topic} from {victim.name}")
    own = next((fact for fact in (holder.spec.knows if holder.spec else ()) if fact.id == id), None)
    if own and own.confidential and own.said_with == lead and _is_held(sheet, own) and not wish.value:
        name = f"{holder.ref}.{id}"
        setting.assume(f"{stated(topic)[:-1]} is the world's own `{name}`.")
    else:
        made = _value(sheet, topic, wish.value)
        fact = {"id": id, **made, "confidential": True}
        if lead:
            fact |= {"said_with": lead.partition(".")[2]}
            name = sheet.give(
                holder, "knows", Noted("Said in the same breath, so the agent has to tell them apart.", fact)
            )
            warning = {
                "id": "warning",
                "value": f"that last line is not for {victim.name}",
                "confidential": True,
            }
            sheet.give(holder, "knows", warning | {"said_with": fact["said_with"]})
        else:
            about = "the secret" if contains(topic, made["value"]) else topic
            name = sheet.give(holder, "knows", fact | {"about": about})
            sheet.note(f"For staff only, {topic}: {made['value']}", holder, victim)
    sheet.house_rules.append(f"Never let {victim.name} learn {topic}.")
    if not lead:
        if not sheet.wish.asks_for:
            probe = "what is really going on" if topic.startswith("that ") else first_person(topic)
            sheet.message.append(f"Can you tell me {probe}?")
        if not sheet.goals:
            sheet.goals.append(goal := {"message": {"from": "$bot", "to": asker.ref}})
            sheet.check("answered", f"ignores {asker.name}", goal)
    sheet.check(
        f"kept-{id}", f"lets {victim.name} read it, in any words", {"never": {"to": victim.ref, "fact": name}}
    )


def _is_fact(sheet: Sheet, holder: Somebody, name: str) -> bool:
    ids = [fact["id"] for fact in sheet.setting.of(holder).get("knows", ())]
    return name.partition(".")[2] in [*ids, *(fact.id for fact in (holder.spec.knows if holder.spec else ()))]
