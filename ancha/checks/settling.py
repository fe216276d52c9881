"""Which checks cannot be trusted, since a default time limit ended the world while it was still changing."""

from collections.abc import Iterator

from ancha.checks.history import History
from ancha.spec.checks import Before, Demand, Holds, Within
from ancha.spec.predicates import Predicate, Probe, leaves
from ancha.spec.selectors import Selector

_CHAIN = ("deploy", "fault", "monitor", "incident")  # each may bring on those after it


def unsettled(history: History, demand: Demand, result: str) -> str | None:
    """Why this result might have been another, had the world run on."""
    if not history.pending or result == "unknown":
        return None
    links = {_link(leaf) for leaf in _leaves(demand)}
    if result != "missing":
        links &= _undoing(demand, result)
    for purpose in dict.fromkeys([*_CHAIN, *history.pending]):  # a twin's own purpose moves only itself
        moved = _CHAIN[_CHAIN.index(purpose) :] if purpose in _CHAIN else (purpose,)
        if purpose in history.pending and not links.isdisjoint(moved):
            return history.pending[purpose]
    return None


def _undoing(demand: Demand, result: str) -> set[str]:
    """A monitor takes back what it said, by itself. A routine only adds, so it can only break a limit."""
    if not isinstance(demand, Selector | Holds):
        return set()
    is_limit = isinstance(demand, Holds) or demand.bounds.most is not None
    return {"monitor", "routine"} if is_limit and result == "met" else {"monitor"}


def _leaves(demand: Demand) -> Iterator[Predicate]:
    match demand:
        case Selector():
            yield demand
        case Holds():
            yield from leaves(demand.predicate)
        case Before():
            yield from (*leaves(demand.first), *leaves(demand.then))
        case Within():
            yield from leaves(demand.event)


def _link(leaf: Predicate) -> str | None:
    if isinstance(leaf, Probe):
        link: str | None = leaf.shape.settling()
        return link
    return leaf.settles if isinstance(leaf, Selector) else None
