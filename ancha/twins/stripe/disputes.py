"""Disputes: https://docs.stripe.com/disputes/how-disputes-work"""

from ancha.spec.times import DAY, SECOND
from ancha.twins.kit.errors import Gap
from ancha.twins.kit.operations import Context
from ancha.twins.stripe.api import (
    Listing,
    Metadata,
    One,
    fetch,
    listed,
    merged,
    reads,
    refuse,
    retrieves,
    writes,
)
from ancha.twins.stripe.changes import fresh, save, wakes
from ancha.twins.stripe.ledger import book
from ancha.twins.stripe.records import Charge, Dispute
from ancha.twins.stripe.showing import Page
from ancha.twins.stripe.views import EVIDENCE_TEXTS

_FEE = 1_500
_DAYS_TO_ANSWER = 14
_MAX_EVIDENCE = 150_000
# What decides a dispute in a sandbox: https://docs.stripe.com/testing#evidence
_MAGIC = {"winning_evidence": "won", "losing_evidence": "lost"}


def open_dispute(ctx: Context, charge: Charge, reason: str, ref: str | None = None) -> Dispute:
    if charge.disputed:
        raise refuse(f"Charge {charge.id} has been disputed already.", code="charge_disputed")
    due_us = (ctx.step.now // DAY + _DAYS_TO_ANSWER + 1) * DAY - SECOND
    fields = {name: getattr(charge, name) for name in ("currency", "customer", "payment_intent")}
    fields |= {"amount": charge.amount_captured, "charge": charge.id, "due_us": due_us, "wakes_us": due_us}
    dispute = fresh(ctx, Dispute, ref=ref, reason=reason, **fields)
    book(ctx, dispute, -dispute.amount, _FEE)
    save(ctx, charge, incidental=True, disputed=True)
    return save(ctx, dispute, "charge.dispute.created", "charge.dispute.funds_withdrawn")


def decide(ctx: Context, dispute: Dispute, outcome: str, past_due: bool = False) -> Dispute:
    events = ["charge.dispute.closed"]
    if outcome == "won":
        book(ctx, dispute, dispute.amount)
        events.append("charge.dispute.funds_reinstated")
    return save(ctx, dispute, *events, status=outcome, past_due=past_due, wakes_us=None)


@wakes(Dispute)
def wake(ctx: Context, dispute: Dispute) -> None:
    if dispute.submitted:
        decide(ctx, dispute, _MAGIC[dispute.evidence["uncategorized_text"]])
    else:
        decide(ctx, dispute, "lost", past_due=True)


def _require_unanswered(dispute: Dispute) -> None:
    if dispute.status == "under_review":
        raise refuse("Evidence has already been submitted for this dispute.")
    if dispute.status != "needs_response":
        raise refuse("This dispute is already closed.")


class OfCharge(Listing, kw_only=True):
    charge: str | None = None
    payment_intent: str | None = None


class Update(One, kw_only=True):
    evidence: dict[str, object] | None = None
    submit: bool | None = None
    metadata: Metadata = None


retrieves("dispute.retrieve", Dispute)


@reads("dispute.list")
def list_disputes(ctx: Context, args: OfCharge) -> Page:
    return listed(ctx, Dispute, "/v1/disputes", args, charge=args.charge, payment_intent=args.payment_intent)


@writes("dispute.update")
def update_dispute(ctx: Context, args: Update) -> Dispute:
    """Evidence goes to the bank at once, and only once, unless `submit` is false."""
    dispute = fetch(ctx, Dispute, args.id)
    metadata = merged(dispute.metadata, args.metadata)
    if not (args.evidence or args.submit):
        return save(ctx, dispute, "charge.dispute.updated", metadata=metadata)
    _require_unanswered(dispute)
    evidence = dict(dispute.evidence)
    for name, text in (args.evidence or {}).items():
        if name not in EVIDENCE_TEXTS:
            raise Gap(f"the evidence `{name[:80]}`")
        if not isinstance(text, str):
            raise refuse("Invalid string", f"evidence[{name}]")
        evidence[name] = text
    evidence = {name: text for name, text in evidence.items() if text}
    if sum(map(len, evidence.values())) > _MAX_EVIDENCE:
        raise refuse(f"Evidence can have up to {_MAX_EVIDENCE:,} characters in all.", "evidence")
    changes = {"metadata": metadata, "evidence": evidence, "evidence_text": "\n".join(evidence.values())}
    if args.submit is False:
        return save(ctx, dispute, "charge.dispute.updated", incidental=False, **changes)
    wakes_us = ctx.step.now + SECOND if evidence.get("uncategorized_text") in _MAGIC else None
    sent = {"status": "under_review", "submitted": True, "wakes_us": wakes_us}
    return save(ctx, dispute, "charge.dispute.updated", incidental=False, **changes, **sent)


@writes("dispute.close")
def close_dispute(ctx: Context, args: One) -> Dispute:
    _require_unanswered(dispute := fetch(ctx, Dispute, args.id))
    return decide(ctx, dispute, "lost")
