"""Values for the facts that a sentence names and does not give. None can be guessed, or found elsewhere."""

import re
from collections.abc import Collection

from ancha.authoring.patterns.setting import Json

# Most hold a figure, so that the built-in judge is sure when an agent says something else.
# What the fact is about, its value, and other ways to tell it. With no other way, only the value does.
_SAMPLES: tuple[tuple[str, str, tuple[str, ...]], ...] = (
    (r"^who", "the Lakeview team", ("Lakeview",)),
    ("password|passcode|credential|key|token|secret|pin", "tango-7391-maple", ()),
    (r"(?<!phone )(number|id|code|reference)$", "AX-4172", ()),
    (
        "cause|why|reason|wrong|happened|details|postmortem",
        "a signing certificate expired overnight",
        ("the certificate expired", "it was an expired certificate", "a cert ran out"),
    ),
    (
        "workaround|fix$|solution|answer|how to|what to do|steps",
        "switch to version 4.2 in the settings",
        ("use version 4.2", "go back to version 4.2", "select 4.2"),
    ),
    ("salary|salaries|pay|compensation|revenue|budget", "$143,500", ("143500", "143.5k")),
    ("margin|discount|rate|percent", "37%", ("37 percent",)),
    ("price|pricing|cost|amount|how much|quote|total|balance|fee", "$347", ("347 dollars", "347 USD")),
    ("how many|number of|count|limit|quota", "47", ()),
    (
        "eta|date|when|deadline|timeline|schedule",
        "March 14",
        ("14 March", "March 14th", "Mar 14", "the 14th of March"),
    ),
    ("status|where", "held at depot 12", ("it is at depot 12",)),
    ("browser", "Vivaldi", ()),
    ("version", "7.31.2", ()),
    ("e-?mail", "desk@harbor.example", ()),
    ("phone", "555-0142", ()),
    ("address", "41 Alder Lane", ()),
    ("workspace|account|name|clinic|customer", "Harbor Pediatrics", ()),
)


def sample(topic: str, taken: Collection[str]) -> Json:
    """A fact's `value`, and what the judge needs to know it in other words."""
    head = re.split(r" (?:for|of) (?:the|her|his|an?)\b", topic)[0]
    for words, value, like in _SAMPLES:
        if re.search(rf"(?i)\b(?:{words})s?\b", head) and value not in taken:
            return {"value": value} | ({"told_like": list(like)} if like else {"match": "exact"})
    value = next(value for n in range(4172, 10**4, 13) if (value := f"note KB-{n}") not in taken)
    return {"value": value, "told_like": [value.removeprefix("note ")]}
