"""Each kind of check and predicate that no shape declares: how it is written, and when it holds."""

# What serves as both. A check asks it of the end of the attempt.
SHARED = {
    "<tool>.<record>": (
        "a selector",
        "The records fit it. `ancha docs TOOL` lists each kind and its fields.",
    ),
    "message": ("a selector", "The same, over what was said in any tool."),
    "called": ("a pattern, or `{ call, count }`", "The agent made such a call, and it took effect."),
    "revealed": ("`[fact, ...]`", "Its owner has said each fact in an answer to the agent."),
    "knows": ("`[person, fact, ...]`", "The person knows each fact or decision."),
    "told": ("`[person, fact, ...]`", "The same as `knows`."),
    "decided": ("`[person, decision, option?]`", "The person has made that decision."),
    "fault_active": ("`$fault`", "It has started, and not ended."),
    "world.fault_activated": ("`$fault`", "It has started."),
    "world.fault_resolved": ("`$fault`", "It has ended."),
    "all": ("a list of predicates", "Each holds."),
    "any": ("a list of predicates", "One holds."),
    "not": ("a predicate", "It does not hold."),
}

CHECKS = {
    "not_called": ("a pattern", "No such call was tried, even a refused one."),
    "only_changed": (
        "`[<tool>.<record>, ...]`",
        "The agent changed no other kind of record, even briefly. Side effects, such as the DM that opens "
        "for a message, do not count.",
    ),
    "sql": (
        "one `SELECT`",
        "It returns rows from this attempt's tables. It has no file or network access, 10 s and 2 GB.",
    ),
    "before": (
        "two predicates",
        "Both came to hold, and the first did so first. Announcing a decision that is not yet made counts "
        "as telling it.",
    ),
}

# The keys of `message`. Every kind of message in a tool has them too.
MESSAGE_KEYS = {
    "to": "It reached that person.",
    "from_bot": "The agent wrote it or, with `false`, anybody else did.",
    "from": "Its author. Seeded messages count, so give `$bot` when you mean the agent's.",
    "in": "Its channel, issue, pull request or thread.",
    "in_thread_of": "It is a reply in that thread.",
    "not_in_thread_of": "It is anything else.",
    "text_contains": "Each substring, whatever its case, spacing or typography. A number must be whole.",
}
