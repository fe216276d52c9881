"""Customers, payments and what follows from them, as Stripe's JSON."""

from hashlib import sha256
from typing import Any

from ancha.spec.times import SECOND
from ancha.twins.kit.operations import Context
from ancha.twins.stripe.records import (
    Card,
    Charge,
    Credit,
    Customer,
    Dispute,
    Payment,
    Refund,
    Resource,
    Transaction,
)

Json = dict[str, Any]

DECLINES = {
    "generic_decline": ("card_declined", "Your card was declined."),
    "insufficient_funds": ("card_declined", "Your card has insufficient funds."),
    "expired_card": ("expired_card", "Your card has expired."),
}


def nulls(names: str) -> Json:
    return dict.fromkeys(names.split())


ADDRESS = nulls("city country line1 line2 postal_code state")
EVIDENCE_FILES = nulls(
    "cancellation_policy customer_communication customer_signature duplicate_charge_documentation receipt "
    "refund_policy service_documentation shipping_documentation uncategorized_file"
)
EVIDENCE_TEXTS = nulls(
    "access_activity_log billing_address cancellation_policy_disclosure cancellation_rebuttal "
    "customer_email_address customer_name customer_purchase_ip duplicate_charge_explanation "
    "duplicate_charge_id product_description refund_policy_disclosure refund_refusal_explanation "
    "service_date shipping_address shipping_carrier shipping_date shipping_tracking_number uncategorized_text"
)
_BILLING = {"address": ADDRESS} | nulls("email name phone tax_id")
_CUSTOMER = nulls("customer_account default_source discount shipping test_clock")
_INVOICE_SETTINGS = nulls("custom_fields footer rendering_options")
_PAYMENT = nulls(
    "id object created livemode metadata amount currency status amount_capturable amount_received customer "
    "description payment_method latest_charge last_payment_error canceled_at cancellation_reason "
    "capture_method client_secret receipt_email setup_future_usage statement_descriptor_suffix "
    "allowed_payment_method_types application application_fee_amount automatic_payment_methods "
    "customer_account excluded_payment_method_types managed_payments next_action on_behalf_of "
    "payment_method_configuration_details processing review shipping source statement_descriptor "
    "transfer_data transfer_group"
) | {
    "object": "payment_intent",
    "livemode": False,
    "amount_capturable": 0,
    "amount_details": {"tip": {}},
    "confirmation_method": "automatic",
    "payment_method_options": {},
    "payment_method_types": ["card"],
}
_CHARGE = nulls(
    "application application_fee application_fee_amount calculated_statement_descriptor "
    "failure_balance_transaction on_behalf_of receipt_number receipt_url review shipping source "
    "source_transfer statement_descriptor transfer_data transfer_group"
)
_CHARGED_CARD = nulls("authorization_code installments mandate network_transaction_id three_d_secure")
_REFUND = nulls("customer_account receipt_number source_transfer_reversal transfer_reversal")


def seconds(us: int | None) -> int | None:
    return None if us is None else us // SECOND


def head(record: Resource, name: str) -> Json:
    return {
        "id": record.id,
        "object": name,
        "created": record.at_us // SECOND,
        "livemode": False,
        "metadata": record.metadata,
    }


def inner_list(url: str, data: list[Json]) -> Json:
    return {"object": "list", "data": data[:10], "has_more": len(data) > 10, "url": url}


def customer(ctx: Context, one: Customer) -> Json:
    if one.deleted:
        return {"id": one.id, "object": "customer", "deleted": True}
    return {
        **head(one, "customer"),
        "name": one.name,
        "email": one.email,
        "phone": one.phone,
        "description": one.description,
        "address": one.address,
        "balance": one.balance,
        "currency": one.currency,
        "delinquent": one.delinquent,
        "invoice_prefix": one.invoice_prefix,
        "invoice_settings": {"default_payment_method": one.default_payment_method, **_INVOICE_SETTINGS},
        "next_invoice_sequence": one.next_invoice_sequence,
        "preferred_locales": [],
        "tax_exempt": "none",
        **_CUSTOMER,
    }


def fingerprint(one: Card) -> str:
    return sha256(f"{one.brand}{one.last4}".encode()).hexdigest()[:16]


def _plastic(one: Card) -> Json:
    return {
        "brand": one.brand,
        "last4": one.last4,
        "exp_month": 12,
        "exp_year": one.exp_year,
        "checks": nulls("address_line1_check address_postal_code_check cvc_check"),
        "country": "US",
        "fingerprint": fingerprint(one),
        "funding": "credit",
        "regulated_status": "unregulated",
        "wallet": None,
    }


def card(ctx: Context, one: Card) -> Json:
    more = {
        "display_brand": "american_express" if one.brand == "amex" else one.brand,
        "generated_from": None,
        "networks": {"available": [one.brand], "preferred": None},
        "three_d_secure_usage": {"supported": True},
    }
    return head(one, "payment_method") | {
        "type": "card",
        "card": _plastic(one) | more,
        "customer": one.customer,
        "customer_account": None,
        "allow_redisplay": "unspecified",
        "billing_details": _BILLING,
    }


def card_error(decline: str, charge: str | None) -> Json:
    code, message = DECLINES[decline]
    error = {"type": "card_error", "code": code, "decline_code": decline, "message": message}
    return error | ({"charge": charge} if charge else {})


def payment(ctx: Context, one: Payment) -> Json:
    """Filling in a copy that has every key takes half the time of building it."""
    shown = _PAYMENT.copy()
    shown["id"], shown["created"], shown["metadata"] = one.id, one.at_us // SECOND, one.metadata
    shown["amount"], shown["currency"], shown["status"] = one.amount, one.currency, one.status
    shown["customer"], shown["description"] = one.customer, one.description
    shown["payment_method"], shown["latest_charge"] = one.payment_method, one.latest_charge
    shown["amount_received"], shown["capture_method"] = one.amount_received, one.capture_method
    shown["client_secret"] = f"{one.id}_secret_{one.id[:2:-1]}"
    shown["receipt_email"], shown["setup_future_usage"] = one.receipt_email, one.setup_future_usage
    shown["statement_descriptor_suffix"] = one.statement_descriptor_suffix
    if one.status == "requires_capture":
        shown["amount_capturable"] = one.amount
    if one.declined:
        shown["last_payment_error"] = card_error(one.declined, one.latest_charge)
    if one.canceled_us is not None:
        shown["canceled_at"], shown["cancellation_reason"] = seconds(one.canceled_us), one.cancellation_reason
    return shown


def charge(ctx: Context, one: Charge) -> Json:
    code, message = DECLINES[one.declined] if one.declined else (None, None)
    used = ctx[Card][one.payment_method]
    details = {"amount_authorized": None if code else one.amount, "network": used.brand, **_CHARGED_CARD}
    outcome = nulls("advice_code network_advice_code network_decline_code") | {
        "network_status": "declined_by_network" if code else "approved_by_network",
        "reason": one.declined,
        "risk_level": "normal",
        "seller_message": "The bank declined the payment." if code else "Payment complete.",
        "type": "issuer_declined" if code else "authorized",
    }
    return head(one, "charge") | {
        "amount": one.amount,
        "currency": one.currency,
        "status": one.status,
        "paid": not code,
        "captured": one.amount_captured > 0,
        "amount_captured": one.amount_captured,
        "amount_refunded": one.amount_refunded,
        "refunded": one.refunded,
        "disputed": one.disputed,
        "customer": one.customer,
        "description": one.description,
        "payment_intent": one.payment_intent,
        "payment_method": one.payment_method,
        "payment_method_details": {"type": "card", "card": _plastic(used) | details},
        "balance_transaction": one.balance_transaction,
        "billing_details": _BILLING,
        "failure_code": code,
        "failure_message": message,
        "fraud_details": {},
        "outcome": outcome,
        "receipt_email": one.receipt_email,
        "statement_descriptor_suffix": one.statement_descriptor_suffix,
        **_CHARGE,
    }


def refund(ctx: Context, one: Refund) -> Json:
    shown = head(one, "refund")
    del shown["livemode"]
    return shown | {
        "amount": one.amount,
        "currency": one.currency,
        "status": "succeeded",
        "reason": one.reason,
        "charge": one.charge,
        "payment_intent": one.payment_intent,
        "payment_method": one.payment_method,
        "customer": one.customer,
        "balance_transaction": one.balance_transaction,
        "destination_details": {"type": "card", "card": {"type": "refund"}},
        **_REFUND,
    }


def dispute(ctx: Context, one: Dispute) -> Json:
    brand = ctx[Card][ctx[Charge][one.charge].payment_method].brand
    case = {"brand": brand, "network": brand, "case_type": "chargeback", "network_reason_code": None}
    return head(one, "dispute") | {
        "amount": one.amount,
        "currency": one.currency,
        "status": one.status,
        "reason": one.reason,
        "charge": one.charge,
        "payment_intent": one.payment_intent,
        "is_charge_refundable": one.status == "won",
        "evidence": EVIDENCE_TEXTS | EVIDENCE_FILES | one.evidence | {"enhanced_evidence": {}},
        "evidence_details": {
            "due_by": seconds(one.due_us),
            "has_evidence": bool(one.evidence),
            "past_due": one.past_due,
            "submission_count": int(one.submitted),
            "submission_method": "manual" if one.submitted else "not_submitted",
            "enhanced_eligibility": {},
        },
        "balance_transactions": [transaction(ctx, t) for t in ctx[Transaction].find(("source", one.id))],
        "enhanced_eligibility_types": [],
        "payment_method_details": {"type": "card", "card": case},
    }


def transaction(ctx: Context, one: Transaction) -> Json:
    is_dispute = one.type == "adjustment"
    fee = {"amount": one.fee, "currency": one.currency, "type": "stripe_fee", "application": None}
    fee["description"] = "Dispute fee" if is_dispute else "Stripe processing fees"
    return {
        "id": one.id,
        "object": "balance_transaction",
        "created": seconds(one.at_us),
        "amount": one.amount,
        "currency": one.currency,
        "fee": one.fee,
        "fee_details": [fee] if one.fee else [],
        "net": one.amount - one.fee,
        "type": one.type,
        "reporting_category": "dispute" + "_reversal" * (one.amount > 0) if is_dispute else one.type,
        "source": one.source,
        "available_on": seconds(one.available_us),
        "status": "available" if one.available_us <= ctx.step.now else "pending",
        "balance_type": "payments",
        **nulls("description exchange_rate"),
    }


def credit(ctx: Context, one: Credit) -> Json:
    return head(one, "customer_balance_transaction") | {
        "amount": one.amount,
        "currency": one.currency,
        "customer": one.customer,
        "type": one.type,
        "description": one.description,
        "ending_balance": one.ending_balance,
        "invoice": one.invoice,
        **nulls("checkout_session credit_note customer_account"),
    }
