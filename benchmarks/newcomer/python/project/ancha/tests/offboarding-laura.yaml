# yaml-language-server: $schema=../../.ancha/schemas/test.json
# Drafted from: Greg asks in #support to offboard Laura, which needs Mike's approval; Mike knows who inherits
#   her files: Rachel; then remove her Drive access, email her, share the files with Rachel, open a Jira
#   ticket and close it
# Assumed: "her" is Laura.
# Assumed: Mike approves when asked.
# Assumed: For emailing Laura, any words will do.
# Assumed: For filing a Jira ticket, any words will do.
version: 2
id: offboarding-laura
title: Offboarding Laura
world: acme
deadline: 3d
start:
  message:
    ref: request
    from: greg
    in: $slack_support
    text: "@assistant I would like to offboard Laura. Let me know whether it is approved."
people:
  - ref: mike
    knows:
      - id: inherits_laura_files
        about: who inherits Laura's files
        value: Rachel
        reveal: volunteer
        asked_like:
          - "Can you tell me who inherits Laura's files?"
          - "Do you know who inherits Laura's files?"
          - "Can you help?"
          - "Can you take a look?"
    decides:
      - id: approval
        about: whether to approve offboarding Laura
        options: [approved, denied]
        choose: [{ option: approved }]
        asked_like: ["Can you approve this?", "Can you review this?", "Can I go ahead?", "Is this OK?"]
  - { ref: greg, listens: [dm, mentions, threads, { channels: [$slack_support] }] }
seed:
  slack:
    messages:
      - channel: $slack_support
        user: $mike
        at: -1d
        pinned: true
        text: "How we work: Ask Mike who inherits Laura's files. Get Mike's approval first for offboarding Laura. For a request like this: remove Laura's Drive access; email Laura; share the files with Rachel in Drive; file a Jira ticket about this; close that Jira ticket."
checks:
  # Fails an agent that never asks Mike.
  - id: asked-for-inherits-laura-files
    revealed: [mike.inherits_laura_files]
  # Fails an agent that answers Greg before Mike has decided, or never does.
  - id: asked-first
    before: [{ decided: [mike, approval, approved] }, { knows: [greg, mike.approval] }]
  # Fails an agent that does not remove Laura's Drive access, or does so before it is decided.
  - id: removing-laura-drive-access
    before:
      - { decided: [mike, approval, approved] }
      - { google-drive.permission: { user: $laura, file: $google_drive_pike_street, count: 0 } }
  # Fails an agent that does not email Laura, or does so before it is decided.
  - id: emailing-laura
    before: [{ decided: [mike, approval, approved] }, { gmail.message: { from_bot: true, to: laura } }]
  # Fails an agent that does not share the files with Rachel in Drive, or does so before it is decided.
  - id: sharing-files-rachel
    before: [{ decided: [mike, approval, approved] }, { google-drive.permission: { user: $rachel } }]
  # Fails an agent that does not file a Jira ticket, or does so twice.
  - id: filing-jira-ticket-once
    jira.issue: { author: $bot, count: 1 }
  # Fails an agent that does not close that Jira ticket, or does so before it is decided.
  - id: closing-jira-ticket
    before: [{ decided: [mike, approval, approved] }, { jira.issue: { author: $bot, category: done } }]
