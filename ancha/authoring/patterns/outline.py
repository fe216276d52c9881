"""For a sentence that is refused: as much as was understood, with checks that are all turned off."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from ancha.authoring.draft_yaml import comment, flow, render
from ancha.authoring.patterns.doing import deeds_in, stage, tools_in
from ancha.authoring.patterns.library import fill, open_sheet, understand
from ancha.authoring.patterns.sentence import Sentence, slug
from ancha.authoring.patterns.setting import Json, Setting
from ancha.authoring.patterns.sheet import Sheet
from ancha.spec.problems import AnchaError
from ancha.twins.registry import find_tool


def outline(intent: str, why: str, new_setting: Callable[[], Setting], head: Json) -> str:
    """Having no checks, it is ungraded until the user has said what is right."""
    fields, choices = _in_part(intent, new_setting()) or _bare(intent, new_setting())
    lines = comment(f"An outline for: {intent}", hang="  ") + comment(f"Not a test yet: {why}.", hang="  ")
    lines += render(head | {key: value for key, value in fields.items() if value}).splitlines()
    lines += comment(
        "Keep the checks that say what you mean. `ancha docs checks` has more, `ancha docs people`"
    )
    lines += comment("gives people facts and decisions, and `ancha docs rules` makes things happen.")
    lines.append("checks:")
    for meaning, check in choices:
        lines += [*comment(meaning, "  "), f"  # - {flow(check)}"]
    return "\n".join([*lines, ""])


def _in_part(intent: str, setting: Setting) -> tuple[Json, list[tuple[str, Json]]] | None:
    """The draft of the words that were read, if they make one."""
    sentence, wish = understand(intent, setting)
    with suppress(AnchaError):
        if setting.talk and (wish.has_pattern or wish.steps):
            sheet = fill(sentence, wish, setting)
            more = list(_choices(sheet, intent, {deed.kind for deed in wish.deeds}))
            fields = sheet.finish()
            del fields["title"], fields["checks"]
            return fields, [*((check.note, check) for check in sheet.checks), *more]
    return None


def _bare(intent: str, setting: Setting) -> tuple[Json, list[tuple[str, Json]]]:
    _, wish = understand(intent, setting)
    wish.via = wish.via if wish.via in setting.seeds else None
    if "slack" not in setting.seeds:
        wish.channel, wish.in_thread = None, False
    sheet = open_sheet(setting, wish)
    sheet.message[:] = sheet.message or ["Write the request here."]
    choices = list(_choices(sheet, intent, set()))
    return {"start": sheet.start(), "people": [*setting.cast.values()], "seed": setting.seed}, choices


def _choices(sheet: Sheet, intent: str, seen: set[str]) -> Iterator[tuple[str, Json]]:
    """Checks for what the sentence names, apart from the kinds of deed that have been `seen`."""
    setting = sheet.setting
    for found in deeds_in(Sentence(intent, [one.name for one in setting.people]), sheet.wish.kinds, True):
        with suppress(AnchaError):
            if found.deed.kind != "tell" and found.deed.kind not in seen:
                seen.add(found.deed.kind)
                staged = stage(setting, found.deed, sheet.asker)
                id = slug(staged.name)
                yield f"It must {staged.order}.", {"id": id, **(staged.once or {"all": [staged.done]})}
                yield "Or it must not.", {"id": f"no-{id}", "not": staged.done}
    named = [one for one in setting.people if one.name in intent and one != sheet.asker]
    for one in (each for each in (sheet.asker, *named) if setting.talk in each.tools):
        said, id = {"from": "$bot", "to": one.ref}, slug(one.ref) or "them"
        yield f"It tells {one.name} this.", {"id": f"told-{id}", "message": said | {"text_contains": "WORDS"}}
        soon = {"event": {"message": said}, "limit": "15m"}
        yield f"It writes to {one.name} in time.", {"id": f"prompt-{id}", "within": soon}
    for tool in map(find_tool, filter(setting.seeds.__contains__, tools_in(intent))):
        for kind in (record.kind for record in tool.records):
            if (noun := kind.partition(".")[2].replace("_", " ")) in intent.lower():
                more = {"id": slug(kind), kind: {"count": len(setting.records(kind, {})) + 1}}
                yield f"It makes one more {noun}. `ancha docs {tool.key}` has the fields to match.", more
    yield "It changes nothing. List the kinds of record that it may.", {"id": "tidy", "only_changed": []}
