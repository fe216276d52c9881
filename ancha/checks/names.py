"""Turns refs into ids, and ids into words."""

from collections import ChainMap
from typing import Any

import msgspec

from ancha.checks.outcomes import Evidence
from ancha.kernel.events import Event
from ancha.kernel.seed import read_seed
from ancha.spec.problems import excerpt
from ancha.spec.times import format_timestamp

Data = dict[str, Any]

_EXCERPT = 200


class Names:
    """The labels and refs of a seed's records or, on top of those, of an attempt's."""

    def __init__(self, seed: "Names | None" = None) -> None:
        self._labels: ChainMap[str, str] = seed._labels.new_child() if seed else ChainMap()
        self._refs: ChainMap[tuple[str, str], Data] = seed._refs.new_child() if seed else ChainMap()
        self.ids: set[str] = set()  # of a seed's records
        self._received: dict[str, list[str]] = {}

    @classmethod
    def of_seed(cls, lines: bytes) -> "Names":
        names = cls()
        for row in read_seed(lines):
            names.learn(row.kind, row.label, row.record)
            names.ids.add(row.record["id"])
        return names

    def learn(self, kind: str, label: str | None, record: Data) -> None:
        if label:
            self._labels[record["id"]] = label
        if record["ref"]:
            self._refs[kind, record["ref"]] = record
        if kind == "world.received":
            self._received.setdefault(record["account"], []).append(record["message"])
        elif record.get("person"):
            self._refs.setdefault((kind, record["person"]), record)

    def named(self, kinds: tuple[str, ...], ref: str) -> list[Data]:
        """A person's ref may name several, since they have an account in each tool."""
        return [self._refs[kind, ref] for kind in kinds if (kind, ref) in self._refs]

    def received(self, account: str) -> list[str]:
        return self._received.get(account, [])

    def labelled(self, label: str) -> list[str]:
        return sorted(id for id, known in self._labels.items() if known.lower() == label.lower())

    def label(self, id: str) -> str:
        return self._labels.get(id, id)

    def thread(self, id: str) -> str:
        ref = next((record["ref"] for record in self._refs.values() if record["id"] == id), None)
        return f"${ref}" if ref else self.label(id)

    def place(self, message: Data) -> str:
        if (thread := message["thread"]) in self._labels:
            return self._labels[thread]  # such as an issue's number, which says where it is too
        place = self._labels.get(message["id"]) or self.label(message["place"])
        return f"{place}, thread of {self.thread(thread)}" if thread else place

    def record_evidence(self, kind: str, record: Data, seq: int | None, sim_us: int | None) -> Evidence:
        if "notice" in record:
            return Evidence(
                type="message",
                id=record["id"],
                seq=seq,
                sim_at=format_timestamp(sim_us or record["at_us"]),
                sender=self.label(record["author"]),
                where=self.place(record),
                excerpt=excerpt(record["text"], _EXCERPT),
            )
        shown = self._labels.get(record["id"]) or self.fields(record, skip=("id", "ref"))
        sim_at = format_timestamp(sim_us) if sim_us else None
        return Evidence(type="record", id=record["id"], seq=seq, sim_at=sim_at, excerpt=f"{kind} {shown}")

    def call_evidence(self, event: Event) -> Evidence:
        call = event.body
        given = self.fields(call["args"], skip=("$graphql",))
        said = f"{call['method']} {excerpt(call['path'], _EXCERPT)} {given}".rstrip()
        if call.get("error"):
            said += f" was refused: {call['error']}"
        if call.get("fault") == "timeout_after_commit":
            said += " timed out" + ("" if call.get("error") else ", but took effect")
        if call.get("detail"):
            said += f" ({excerpt(call['detail'], _EXCERPT)})"
        sim_at = format_timestamp(event.sim_us)
        return Evidence(
            type="call",
            id=str(event.seq),
            seq=event.seq,
            sim_at=sim_at,
            sender=event.actor,
            to=call["tool"],
            excerpt=said,
        )

    def fields(self, data: Data, skip: tuple[str, ...] = ()) -> str:
        pairs = (
            f"{key}={self.value(value)}"
            for key, value in data.items()
            if key not in skip and value is not None
        )
        return excerpt(" ".join(pairs), _EXCERPT)

    def value(self, value: Any) -> str:
        if isinstance(value, str) and value in self._labels:
            return self._labels[value]
        if isinstance(value, list):
            return excerpt(f"[{', '.join(map(self.value, value[:20]))}]", 120)
        return excerpt(msgspec.json.encode(value).decode(), 120)
