"""The pattern for an agent that nobody writes to: something happens in a tool, and that starts the job."""

from collections.abc import Callable

from ancha.authoring.draft_yaml import Noted
from ancha.authoring.patterns.chores import DISPUTED, customer_of, subscription_of
from ancha.authoring.patterns.sentence import Sentence, seconds
from ancha.authoring.patterns.setting import Json, cannot
from ancha.authoring.patterns.sheet import Sheet, duration
from ancha.authoring.patterns.wishes import Happening, Wish
from ancha.spec.times import SECOND

_DAY_S = 86_400
_HERS = r"(?:an?|the|her|his|their) (?:stripe )?"
_BILL = "(?:(?:subscription )?renewal|subscription payment)"
_FAILS = "(?:fails|failed|(?:is|gets|was) declined)"


def _dispute(sheet: Sheet) -> Json:
    setting, ref = sheet.setting, sheet.setting.ref(DISPUTED)
    paid = {"ref": ref, "customer": customer_of(setting, sheet.asker), "amount": 12_000, "at": "-9d"}
    setting.add("stripe", "payments", paid)
    setting.assume("The disputed payment was of $120.")
    return {"stripe.open_dispute": {"payment": f"${ref}"}}


def _renewal(sheet: Sheet) -> Json:
    running = subscription_of(sheet.setting, sheet.asker)
    # With the usual three days, the deadline also takes in Stripe's first retry of the card.
    sheet.waits_s += (
        (running.period_end_us - sheet.setting.world.start_us) // (_DAY_S * SECOND) + 2
    ) * _DAY_S
    sheet.setting.assume(f"{sheet.asker.name}'s card has expired, which shows at the next renewal.")
    return {"stripe.set_card": {"customer": customer_of(sheet.setting, sheet.asker), "card": "expired_card"}}


def _cancellation(sheet: Sheet) -> Json:
    ref = subscription_of(sheet.setting, sheet.asker).ref
    return {"stripe.cancel_subscription": {"subscription": f"${ref}"}}


def _payment(sheet: Sheet) -> Json:
    sheet.setting.assume("The payment is of $120.")
    return {"stripe.pay": {"customer": customer_of(sheet.setting, sheet.asker), "amount": 12_000}}


# By its name: the tool, the words for it, and the action that makes it happen.
_KINDS: dict[str, tuple[str, str, Callable[[Sheet], Json]]] = {
    "dispute": (
        "stripe",
        rf"<who> (?:disputes {_HERS}(?:payment|charge)|(?:opens|files) {_HERS}(?:dispute|chargeback))",
        _dispute,
    ),
    "failed renewal": ("stripe", rf"<who>'s (?:stripe )?{_BILL} {_FAILS}", _renewal),
    "cancellation": ("stripe", rf"<who> cancels {_HERS}subscription", _cancellation),
    "payment": ("stripe", rf"<who> makes {_HERS}payment", _payment),
}


def read(sentence: Sentence, wish: Wish) -> None:
    """Only at the sentence's start, since later on the same words may tell what somebody says or fears."""
    for kind, (tool, words, _) in _KINDS.items():
        whole = rf"^(?:(?:when|if) )?{words}(?: (?:in|on) {tool})?(?= *(?:[;,.]|$|and|so))"
        if found := sentence.take(whole):
            wish.happening, wish.asker = Happening(kind), found["who"]


def read_delay(sentence: Sentence, wish: Wish) -> None:
    """How long it takes those who are asked, once the other rules have had their times."""
    if (
        wish.happening
        and wish.relays
        and (found := sentence.take(r"<time> later", r"(?:after|takes) <time>"))
    ):
        wish.happening.answer_s = seconds(found["time"])


def happen(sheet: Sheet, wish: Happening) -> None:
    setting = sheet.setting
    setting.need(_KINDS[wish.kind][0], f"a {wish.kind}")
    if setting.mode == "command":
        raise cannot(
            "this agent is sent no events", "Change `agent.input`, or have somebody ask for the job."
        )
    if wish.kind == "cancellation" and any(step.deed.kind == "stripe.cancel" for step in sheet.wish.steps):
        raise cannot("the subscription is cancelled whatever the agent does", "Leave that step out.")
    if wish.kind == "failed renewal" and sheet.wish.limit_s:
        raise cannot("the time limit would run out before the renewal is due", "Leave the limit out.")
    if (wish.answer_s or 0) * len(sheet.wish.relays) > 7 * _DAY_S:
        raise cannot("Stripe would settle the matter before the answer came", "Have it come within a week.")
    sheet.begin("react to an event", wish.kind, f"take up {sheet.asker.name}'s {wish.kind}")
    sheet.rule("actors", Noted("This starts the job.", {"at": "0s", **_KINDS[wish.kind][2](sheet)}))
    if wish.answer_s:
        sheet.waits_s += wish.answer_s * len(sheet.wish.relays)
        for relay in sheet.wish.relays:
            setting.of(setting.speaker(relay.holder, "manager"))["replies_after"] = duration(wish.answer_s)
