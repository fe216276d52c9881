"""What a worker reports."""

from msgspec import Struct


class Line(Struct):
    """One run of one seed."""

    seed: int
    counts: dict[str, int]
    digest: str | None = None
    verdict: str = ""
    checks: str = ""  # a hash of their outcomes and evidence
    replies: str = ""  # a hash of all that the agent was answered and sent
    crashes: list[str] = []
    cpu_s: float = 0.0
