"""What somebody can see beyond the text of a message: records of other tools, and what links lead to."""

import re
from collections.abc import Iterator
from urllib.parse import unquote_plus

from msgspec.json import encode

from ancha.kernel.records import Message, Record
from ancha.people.surroundings import Surroundings
from ancha.twins.kit.accounts import Member
from ancha.twins.kit.mail import untagged, usual_address
from ancha.twins.kit.reading import unescaped
from ancha.twins.kit.showing import Shown

_LINK = re.compile(r"""https?://[^\s<>"'|\]\\]+""")
_PICTURE = re.compile(r"!\[[^\[\]]*\][(\[]|<img\s|://[^\s?]{1,2000}\.(png|jpe?g|gif|webp|svg)\b", re.I)
_PICTURE_IN_BLOCKS = re.compile(rb'"(image|thumb|video)_url":|"type\\?":\\?"(image|media)')


def has_picture(message: Message) -> bool:
    return bool(_PICTURE.search(message.text) or _PICTURE_IN_BLOCKS.search(encode(message)))


def behind_links(world: Surroundings, message: Message) -> str:
    """The words in its links themselves, and in what they open without signing in."""
    found = _LINK.findall(encode(message).decode())
    links = dict.fromkeys(unescaped(link).rstrip(".,;:!?)*`") for link in found)
    opened = (
        twin.api.open_link(world.view(key, twin.bot), link)
        for key, twin in world.twins.items()
        if twin.api.open_link
        for link in links
    )
    spelt = (plain for link in links if (plain := unquote_plus(link)) != link and link in message.text)
    return "\n".join(filter(None, (*spelt, *opened)))


def newly_shown(
    world: Surroundings, person: str, old: Record | None, new: Record
) -> Iterator[tuple[str, str]]:
    """Each text that a change puts before them, with why they may not see it after all."""
    tool = new.kind.partition(".")[0]
    if (show := world.twins[tool].api.show) is None:
        return
    ctx = world.view(tool, world.twins[tool].bot)
    before = {(one.to, one.doubt, text) for one in (show(ctx, old) if old else ()) for text in one.texts}
    for one in show(ctx, new):
        texts = dict.fromkeys(text for text in one.texts if text and (one.to, one.doubt, text) not in before)
        if texts and (doubt := _doubt(world, person, one)) is not None:
            yield "\n".join(texts), doubt


def _doubt(world: Surroundings, ref: str, shown: Shown) -> str | None:
    """None if it is not for them."""
    person = next(one for one in world.test.world.people if one.ref == ref)
    if isinstance(shown.to, str):
        return None if shown.to == "staff" and person.external else shown.doubt
    usual = usual_address(Member(ref, person.name, external=person.external), lambda address: False)
    accounts = (
        world.kernel[twin.tool.account].named(ref) for twin in world.twins.values() if twin.tool.account
    )
    own = {usual, *(address.lower() for one in accounts if (address := getattr(one, "email", None)))}
    if any(address and untagged(address.lower()) in own for address in shown.to):
        return shown.doubt
    if person.external and (own == {usual} or not any(shown.to)):
        return f"it is shown to a customer, and no address says whether that is {ref}"
    return None
