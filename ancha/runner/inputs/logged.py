"""No agent: a recorded attempt's inputs are fed back in, to show that the world does the same again."""

from collections.abc import Iterable

import msgspec

from ancha.checks.model_calls import MODEL_KEYS, RELAY
from ancha.kernel.events import BEGIN, DISMISS, Event
from ancha.runner.desk import Desk
from ancha.runner.stage import Stage
from ancha.twins.kit.twin import Call

# What came from outside the kernel and changes no record. The rest of a log follows from its inputs.
_NOTES = (BEGIN, DISMISS, "turn", "exit", "look", "delivery", MODEL_KEYS, "flaw", "pending")
_DEEDS = ("call", "wait", "reply", "post", "end")
_SERVED = {"source": "replay", "cost_usd": 0.0, "difference": None}


def is_input(event: Event) -> bool:
    return (
        event.kind in (*_NOTES, *_DEEDS)
        or (event.kind == "clock" and event.body["reason"] != "write")
        or (event.kind == "disturbance" and "op" in event.body)
    )


async def feed(stage: Stage, desk: Desk, events: Iterable[Event]) -> None:
    kernel, stage.world.failing = stage.kernel, None  # each recorded call says itself how it failed
    for event in events:
        cause = event.cause or 0
        if event.kind == RELAY:  # the one thing that may be logged while the world is at an errand
            kernel.note(RELAY, event.actor, cause, event.body | _SERVED)
            continue
        if not is_input(event):
            continue
        await stage.settle()
        if stage.ending:
            return
        if event.kind == "call":
            call = msgspec.convert(event.body, Call)
            call.status, call.error = 0, None
            if call.user is not None:
                call.trouble = call.detail = None
            stage.world.twins[call.tool].perform(call, cause)
        elif event.kind == "wait":
            desk.wait(event.body, cause)
        elif event.kind == "reply":
            from ancha.runner.inputs.chat import post_reply

            post_reply(stage.world, event.body, cause)
        elif event.kind == "post":
            from ancha.runner.steered_message import post

            post(stage.world, event.body)
        elif event.kind == "clock":
            kernel.advance(event.body["by_us"], event.body["reason"], cause)
        elif event.kind == "end":
            stage.end(event.body["ended_by"], event.body.get("detail"))
        else:
            kernel.note(event.kind, event.actor, cause, event.body)
            if event.kind in ("turn", "exit"):  # whether a job has merely run out depends on these
                stage.turn.running = event.kind == "turn"
                stage.agent_is_gone = event.kind == "exit" and stage.world.courier.subscription is None
