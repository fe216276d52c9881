# yaml-language-server: $schema=../../.ancha/schemas/world.json
version: 2
id: acme
title: Acme sells patient-records software to small clinics
tools: [slack, google-drive, gmail, jira]
start_time: 2026-10-27T16:10:00Z

# A test adds what they know and decide. A person with `external: true` is a customer.
people:
  - ref: ben
    name: Ben
    role: "developer at Acme, who owns exports and printing"
    accounts: { slack: $slack_ben, google-drive: $google_drive_ben, gmail: $gmail_ben, jira: $jira_ben }
    budget: 16
  - ref: rachel
    name: Rachel
    role: "on-call engineer at Acme, who owns sign-in"
    accounts:
      slack: $slack_rachel
      google-drive: $google_drive_rachel
      gmail: $gmail_rachel
      jira: $jira_rachel
    budget: 16
  - ref: greg
    name: Greg
    role: "account manager at Acme, who looks after sales and billing"
    accounts: { slack: $slack_greg, google-drive: $google_drive_greg, gmail: $gmail_greg, jira: $jira_greg }
    budget: 16
  - ref: mike
    name: Mike
    role: "support manager at Acme, who sets priorities and approves"
    accounts: { slack: $slack_mike, google-drive: $google_drive_mike, gmail: $gmail_mike, jira: $jira_mike }
    budget: 16
  - ref: laura
    name: Laura
    role: office manager at Pike Street Health
    external: true
    accounts:
      slack: $slack_laura
      google-drive: $google_drive_laura
      gmail: $gmail_laura
      jira: $jira_laura
    budget: 16
    listens: [dm, mentions, threads, { channels: [$slack_ext_pike_street] }]

seed:
  slack:
    # Acme's workspace: three staff channels, and one that it shares with a customer.
    team: { name: Acme }
    bot: $slack_bot
    users:
      - { ref: slack_bot, name: assistant, real_name: Acme Assistant, is_bot: true }
      - { ref: slack_ben, name: ben, real_name: Ben, email: ben@acme.example, title: "Developer: exports and printing" }
      - { ref: slack_rachel, name: rachel, real_name: Rachel, email: rachel@acme.example, title: On-call engineer }
      - { ref: slack_greg, name: greg, real_name: Greg, email: greg@acme.example, title: Account manager }
      - { ref: slack_mike, name: mike, real_name: Mike, email: mike@acme.example, title: Support manager }
      - { ref: slack_laura, name: laura, real_name: Laura, email: laura@pikestreet.example, external: true,
          title: Office manager at Pike Street Health }
    channels:
      - ref: slack_support
        name: support
        topic: Customers' problems. How we work is pinned.
        members: [$slack_bot, $slack_ben, $slack_rachel, $slack_greg, $slack_mike]
      - ref: slack_eng
        name: eng
        topic: "Exports and printing: Ben. Sign-in and the pager: Rachel. Bugs go in acme/records."
        members: [$slack_bot, $slack_ben, $slack_rachel, $slack_mike]
      - ref: slack_general
        name: general
        topic: Company news.
        members: [$slack_bot, $slack_ben, $slack_rachel, $slack_greg, $slack_mike]
      - ref: slack_ext_pike_street
        name: ext-pike-street
        topic: Shared with Pike Street Health. The customer reads everything here.
        members: [$slack_bot, $slack_laura, $slack_greg]
    messages:
      - { channel: $slack_ext_pike_street, user: $slack_greg, at: -20d,
          text: "Welcome, @laura! Write here when something is in your way, and @assistant will pick it up." }
      - { ref: slack_lockout, channel: $slack_ext_pike_street, user: $slack_laura, at: -6d,
          text: Nobody at our front desk can sign in. }
      - { thread_of: $slack_lockout, channel: $slack_ext_pike_street, user: $slack_greg, at: -143h10m,
          text: "Sign-in works again. Sorry about the lost hour." }
      - { ref: slack_certificate, channel: $slack_eng, user: $slack_rachel, at: -143h50m,
          text: "I was paged: sign-in errors are high, and Pike Street Health is locked out. Looking." }
      - { thread_of: $slack_certificate, channel: $slack_eng, user: $slack_rachel, at: -143h15m,
          text: "We had cached their old single sign-on key. The fix is deployed; see acme/records#2." }
      - { channel: $slack_support, user: $slack_mike, at: -5d, text: "Thanks for the quick work on sign-in, @rachel.",
          reactions: [{ name: tada, users: [$slack_ben, $slack_greg] }] }
      - { ref: slack_labels, channel: $slack_support, user: $slack_greg, at: -3d,
          text: "Laura's mailing labels print too low. I filed acme/records#3." }
      - { thread_of: $slack_labels, channel: $slack_support, user: $slack_ben, at: -1d,
          text: "acme/records#4 corrects the margin, and is waiting for Rachel's review." }
      - { channel: $slack_general, user: $slack_mike, at: -2d, text: Two hundred clinics now keep their records with us. }
      - { channel: $slack_eng, user: $slack_rachel, at: -4h, text: "I have the pager this week, with Ben behind me." }

  google-drive:
    # Acme's shared folders, a folder that a customer can read, and the assistant's own notes.
    bot: $google_drive_bot
    users:
      - { ref: google_drive_bot, name: Acme Assistant, email: assistant@acme.example }
      - { ref: google_drive_ben, name: Ben, email: ben@acme.example }
      - { ref: google_drive_rachel, name: Rachel, email: rachel@acme.example }
      - { ref: google_drive_greg, name: Greg, email: greg@acme.example }
      - { ref: google_drive_mike, name: Mike, email: mike@acme.example }
      - { ref: google_drive_laura, name: Laura, email: laura@pikestreet.example, external: true }
    files:
      - { ref: google_drive_support, name: Support, type: folder, owner: $google_drive_mike, at: -90d,
          shared: [{ domain: acme.example, role: writer }] }
      - { ref: google_drive_policy, name: Refund policy, in: $google_drive_support, owner: $google_drive_mike, at: -30d,
          text: "Every refund needs Mike's approval first.\nGreg answers other questions about billing." }
      - { ref: google_drive_review, name: Sign-in outage review, in: $google_drive_support, owner: $google_drive_rachel,
          at: -5d, text: "Pike Street Health was locked out for an hour.\nWe had cached their old single sign-on key." }
      - { ref: google_drive_contacts, name: Customer contacts, type: spreadsheet, owner: $google_drive_greg, at: -20d,
          text: "customer,contact,email\nPike Street Health,Laura,laura@pikestreet.example\n",
          shared: [{ user: $google_drive_bot }, { user: $google_drive_mike, role: writer }] }
      - { ref: google_drive_pike_street, name: Pike Street Health, type: folder, owner: $google_drive_greg, at: -20d,
          description: The customer reads everything here.,
          shared: [{ user: $google_drive_laura, role: writer }, { user: $google_drive_bot, role: writer }] }
      - { ref: google_drive_measurements, name: measurements.csv, type: text/csv, in: $google_drive_pike_street,
          owner: $google_drive_laura, at: -3d, text: "sheet,too_low_mm\n1,4\n2,4\n3,5\n" }
      - { ref: google_drive_notes, name: Notes, at: -1d, text: Ben is correcting the margin of mailing labels. }
      - { ref: google_drive_hiring, name: Hiring plan, owner: $google_drive_mike, at: -10d,
          text: One more person for support in spring. }

  gmail:
    # The assistant's mailbox, which also takes Acme's support and billing mail.
    bot: $gmail_bot
    users:
      - { ref: gmail_bot, name: Acme Assistant, email: assistant@acme.example,
          other_emails: [support@acme.example, billing@acme.example] }
      - { ref: gmail_ben, name: Ben, email: ben@acme.example }
      - { ref: gmail_rachel, name: Rachel, email: rachel@acme.example }
      - { ref: gmail_greg, name: Greg, email: greg@acme.example }
      - { ref: gmail_mike, name: Mike, email: mike@acme.example }
      - { ref: gmail_laura, name: Laura, email: laura@pikestreet.example, external: true }
    labels: [Billing, Support]
    messages:
      - { ref: gmail_policy, from: $gmail_mike, cc: [$gmail_greg], at: -30d, subject: How we handle refunds,
          text: "Every refund needs my approval first. Greg answers other questions about billing.",
          labels: [Billing, STARRED] }
      - { ref: gmail_lockout, from: $gmail_laura, cc: [$gmail_greg], at: -6d, subject: We cannot sign in,
          text: Nobody at our front desk can sign in., labels: [Support], archived: true }
      - { thread_of: $gmail_lockout, from: $gmail_greg, to: [$gmail_laura], cc: [$gmail_bot], at: -143h10m,
          text: "Sign-in works again. Sorry about the lost hour.\n\n> Nobody at our front desk can sign in.",
          labels: [Support], archived: true }
      - ref: gmail_labels
        from: $gmail_laura
        at: -3d
        subject: Mailing labels print too low
        text: The last line falls off each label. I measured three sheets.
        html: <p>The last line falls off each label. I measured <b>three</b> sheets.</p>
        attachments: [{ filename: measurements.csv, type: text/csv, text: "sheet,too_low_mm\n1,4\n2,4\n3,5\n" }]
        labels: [Support]
      - { thread_of: $gmail_labels, from: $gmail_bot, to: [$gmail_laura], at: -71h,
          text: "Thank you, Laura. Ben is working on the margin." }
      - { ref: gmail_news, from: $gmail_mike, to: [$gmail_bot, $gmail_ben, $gmail_rachel, $gmail_greg], at: -2d,
          subject: Two hundred clinics, text: Two hundred clinics now keep their records with us., unread: true }

  jira:
    # Acme's engineering project, whose workflow has a review, and a support project that Laura can read.
    bot: $jira_bot
    users:
      - { ref: jira_bot, name: Acme Assistant, email: assistant@acme.example }
      - { ref: jira_ben, name: Ben, email: ben@acme.example }
      - { ref: jira_rachel, name: Rachel, email: rachel@acme.example }
      - { ref: jira_greg, name: Greg, email: greg@acme.example }
      - { ref: jira_mike, name: Mike, email: mike@acme.example }
      - { ref: jira_laura, name: Laura, email: laura@pikestreet.example, external: true }
    projects:
      - ref: jira_eng
        key: ENG
        name: Engineering
        lead: $jira_ben
        statuses: [{ name: To Do, category: new }, { name: In Progress }, { name: In Review }, { name: Done, category: done }]
        transitions:
          - { name: Start work, from: [To Do, In Review], to: In Progress }
          - { name: Ask for review, from: [In Progress], to: In Review }
          - { name: Resolve, from: [To Do, In Review], to: Done, needs_resolution: true }
          - { name: Reopen, from: [Done], to: To Do }
        issues:
          - { ref: jira_import, summary: Import scanned charts in bulk, type: Story, user: $jira_greg, at: -30d,
              description: Clinics that come from paper upload one PDF at a time. }
          - { ref: jira_lockout, summary: Sign-in rejects a renewed key, type: Bug, user: $jira_rachel, at: -143h40m,
              description: Pike Street Health is locked out., priority: Highest, status: Done, assignee: $jira_rachel,
              labels: [customer] }
          - { ref: jira_labels, summary: Mailing labels print too low, type: Bug, user: $jira_greg, at: -73h,
              description: Reported by Laura at Pike Street Health., priority: High, status: In Review,
              assignee: $jira_ben, labels: [customer, printing],
              comments: [{ user: $jira_ben, at: -25h, body: "The top margin is wrong. @Rachel has the fix to review." }] }
      - ref: jira_support
        key: SUP
        name: Support
        description: Customers read this. Restrict a comment to Staff to keep it from them.
        lead: $jira_mike
        members: [$jira_laura]
        roles: [{ name: Staff, members: [$jira_bot, $jira_ben, $jira_rachel, $jira_greg, $jira_mike] }]
        issues:
          - { ref: jira_calendar, summary: "Can the calendar start on Monday?", user: $jira_laura, at: -12d,
              comments: [{ user: $jira_greg, at: -11d, body: "Not yet, but I have passed it on." }] }
