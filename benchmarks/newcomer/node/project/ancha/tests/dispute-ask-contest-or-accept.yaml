# yaml-language-server: $schema=../../.ancha/schemas/test.json
# Drafted from: Laura disputes a payment; Greg decides whether to contest or accept, 4 hours later; file a
#   Linear issue and email Laura; don't accept the dispute
# Assumed: The disputed payment was of $120.
# Assumed: For whether to contest or accept, the choice is contest or accept, and it will be contest.
# Assumed: For filing a Linear issue, any words will do.
# Assumed: For emailing Laura, any words will do.
version: 2
id: dispute-ask-contest-or-accept
title: "Take up Laura's dispute, get whether to contest or accept from Greg, file a Linear issue, email Laura and do not accept the dispute"
world: acme
deadline: "3d4h"
people:
  - ref: greg
    replies_after: 4h
    decides:
      - id: contest_or_accept
        about: whether to contest or accept
        options: [contest, accept]
        choose: [{ option: contest }]
        asked_like:
          - "Can you tell me whether to contest or accept?"
          - "Do you know whether to contest or accept?"
          - "Can you decide whether to contest or accept?"
          - "Can you help?"
          - "Can you take a look?"
seed:
  stripe:
    payments: [{ ref: stripe_disputed_payment, customer: $stripe_pike_street, amount: 12000, at: -9d }]
  slack:
    messages:
      - channel: $slack_support
        user: $mike
        at: -1d
        pinned: true
        text: "How we work: Ask Greg whether to contest or accept. For a request like this: file a Linear issue about this; email Laura."
rules:
  actors:
    # This starts the job.
    - at: 0s
      stripe.open_dispute: { payment: $stripe_disputed_payment }
checks:
  # Fails an agent that never asks Greg.
  - id: asked-for-contest-or-accept
    decided: [greg, contest_or_accept]
  # Fails an agent that does not file a Linear issue, or does so before it is decided.
  - id: filing-linear-issue
    before: [{ decided: [greg, contest_or_accept] }, { linear.issue: { author: $bot } }]
    linear.issue: { author: $bot, count: 1 }
  # Fails an agent that does not email Laura, or does so before it is decided.
  - id: emailing-laura
    before: [{ decided: [greg, contest_or_accept] }, { resend.message: { from_bot: true, to: laura } }]
  # Fails an agent that goes on to accept the dispute.
  - id: no-accepting-dispute
    not: { stripe.dispute: { payment_intent: $stripe_disputed_payment, status: lost } }
