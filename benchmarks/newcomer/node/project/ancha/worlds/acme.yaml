# yaml-language-server: $schema=../../.ancha/schemas/world.json
version: 2
id: acme
title: Acme sells patient-records software to small clinics
tools: [slack, hubspot, linear, stripe, resend]
start_time: 2026-10-27T16:10:00Z

# A test adds what they know and decide. A person with `external: true` is a customer.
people:
  - ref: ben
    name: Ben
    role: "developer at Acme, who owns exports and printing"
    accounts: { slack: $slack_ben, linear: $linear_ben, resend: $resend_ben }
    budget: 16
  - ref: rachel
    name: Rachel
    role: "on-call engineer at Acme, who owns sign-in"
    accounts: { slack: $slack_rachel, linear: $linear_rachel, resend: $resend_rachel }
    budget: 16
  - ref: greg
    name: Greg
    role: "account manager at Acme, who looks after sales and billing"
    accounts: { slack: $slack_greg, hubspot: $hubspot_greg, linear: $linear_greg, resend: $resend_greg }
    budget: 16
  - ref: mike
    name: Mike
    role: "support manager at Acme, who sets priorities and approves"
    accounts: { slack: $slack_mike, hubspot: $hubspot_mike, linear: $linear_mike, resend: $resend_mike }
    budget: 16
  - ref: laura
    name: Laura
    role: office manager at Pike Street Health
    external: true
    accounts: { slack: $slack_laura, linear: $linear_laura, resend: $resend_laura }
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

  hubspot:
    # Acme's CRM: three clinics that are customers, their deals and tickets, and one new lead.
    bot: $hubspot_bot
    owners:
      - { ref: hubspot_bot, name: Acme Assistant, email: assistant@acme.example }
      - { ref: hubspot_greg, name: Greg, email: greg@acme.example }
      - { ref: hubspot_mike, name: Mike, email: mike@acme.example }
    properties:
      - { object: companies, name: clinic_id, unique: true }
      - { object: companies, name: seats, type: number }
      - { object: companies, name: plan, type: enumeration, options: [trial, monthly, yearly] }
    companies:
      - { ref: hubspot_pike_street, name: Pike Street Health, domain: pikestreet.example, stage: customer,
          owner: $hubspot_greg, at: -120d, properties: { clinic_id: pike-street, seats: 12, plan: monthly } }
      - { ref: hubspot_lakeview, name: Lakeview Pediatrics, domain: lakeview.example, stage: customer,
          owner: $hubspot_greg, at: -70d, properties: { clinic_id: lakeview, seats: 5, plan: monthly } }
      - { ref: hubspot_harbor, name: Harbor Physio, domain: harborphysio.example, stage: opportunity,
          owner: $hubspot_greg, at: -25d, properties: { clinic_id: harbor, seats: 2, plan: trial } }
    contacts:
      - { ref: hubspot_laura_contact, first_name: Laura, email: laura@pikestreet.example, stage: customer,
          companies: [$hubspot_pike_street], owner: $hubspot_greg, at: -120d, properties: { jobtitle: Office manager } }
      - { email: billing@lakeview.example, stage: customer, companies: [$hubspot_lakeview], owner: $hubspot_greg, at: -70d }
      - { email: office@harborphysio.example, stage: opportunity, companies: [$hubspot_harbor], owner: $hubspot_greg,
          at: -25d }
      - { ref: hubspot_cedar, email: reception@cedardental.example, owner: $hubspot_greg, at: -1d,
          properties: { company: Cedar Dental, hs_lead_status: NEW } }
    deals:
      - { name: "Pike Street Health: 12 seats", stage: Closed Won, amount: 5760, close_date: -87d,
          companies: [$hubspot_pike_street], contacts: [$hubspot_laura_contact], owner: $hubspot_greg, at: -110d }
      - { name: "Lakeview Pediatrics: 5 seats", stage: Closed Won, amount: 2400, close_date: -45d,
          companies: [$hubspot_lakeview], owner: $hubspot_greg, at: -65d }
      - { ref: hubspot_trial, name: "Harbor Physio: 2 seats", stage: Contract Sent, amount: 960, close_date: 10d,
          companies: [$hubspot_harbor], owner: $hubspot_greg, at: -20d }
      - { ref: hubspot_yearly, name: "Pike Street Health: yearly plan", stage: Decision Maker Bought-In, amount: 4800,
          close_date: 18d, companies: [$hubspot_pike_street], contacts: [$hubspot_laura_contact], owner: $hubspot_greg,
          at: -14d }
    tickets:
      - { ref: hubspot_lockout, subject: We cannot sign in, text: Nobody at our front desk can sign in., stage: Closed,
          priority: HIGH, companies: [$hubspot_pike_street], contacts: [$hubspot_laura_contact], owner: $hubspot_mike,
          at: -6d }
      - { ref: hubspot_labels, subject: Mailing labels print too low, text: The last line falls off each label.,
          stage: Waiting on us, priority: MEDIUM, companies: [$hubspot_pike_street], contacts: [$hubspot_laura_contact],
          owner: $hubspot_mike, at: -3d }
    notes:
      - { text: Laura will go yearly once labels print correctly., deals: [$hubspot_yearly],
          contacts: [$hubspot_laura_contact], owner: $hubspot_greg, at: -2d }
    tasks:
      - { subject: Call Laura about the yearly plan, due: 2d, deals: [$hubspot_yearly], owner: $hubspot_greg, at: -2d }

  linear:
    # Acme's engineering team, a support team that Laura is a guest of, and a private one.
    bot: $linear_bot
    users:
      - { ref: linear_bot, name: Acme Assistant, handle: assistant, email: assistant@acme.example }
      - { ref: linear_ben, name: Ben, email: ben@acme.example }
      - { ref: linear_rachel, name: Rachel, email: rachel@acme.example }
      - { ref: linear_greg, name: Greg, email: greg@acme.example }
      - { ref: linear_mike, name: Mike, email: mike@acme.example }
      - { ref: linear_laura, name: Laura, email: laura@pikestreet.example, external: true }
    labels:
      - { name: Bug, group: Type }
      - { name: Feature, group: Type }
      - { name: Customer }
    projects:
      - { ref: linear_paper, name: Leave paper behind, teams: [$linear_eng], lead: $linear_ben,
          description: Help clinics that come from paper charts., target_date: "2026-12-15" }
    teams:
      - ref: linear_eng
        key: ENG
        name: Engineering
        members: [$linear_bot, $linear_ben, $linear_rachel]
        cycles:
          - { ref: linear_last_cycle, start: -15d, end: -1d }
          - { ref: linear_cycle, start: -1d, end: 13d }
          - { ref: linear_next_cycle, start: 13d, end: 27d }
        issues:
          - { ref: linear_import, title: Import scanned charts in bulk, user: $linear_greg, at: -30d, priority: 3,
              description: Clinics that come from paper upload one PDF at a time., labels: [Feature], project: $linear_paper }
          - { ref: linear_lockout, title: Sign-in rejects a renewed key, user: $linear_rachel, at: -143h40m, priority: 1,
              description: Pike Street Health is locked out., labels: [Bug, Customer], state: Done,
              assignee: $linear_rachel, cycle: $linear_last_cycle }
          - { ref: linear_labels, title: Mailing labels print too low, user: $linear_greg, at: -73h, priority: 2,
              description: Reported by Laura at Pike Street Health., labels: [Bug, Customer], state: In Review,
              assignee: $linear_ben, cycle: $linear_cycle, estimate: 1,
              comments: [{ user: $linear_ben, at: -25h, body: "The top margin is wrong. @rachel has the fix to review." }] }
      - ref: linear_support
        key: SUP
        name: Support
        description: Shared with customers, who are guests here.
        members: [$linear_bot, $linear_greg, $linear_mike, $linear_laura]
        issues:
          - { ref: linear_calendar, title: "Can the calendar start on Monday?", user: $linear_laura, at: -12d,
              comments: [{ user: $linear_greg, at: -11d, body: "Not yet, but I have passed it on." }] }
      - ref: linear_security
        key: SEC
        name: Security
        private: true
        members: [$linear_rachel, $linear_mike]
        issues:
          - { title: Review who can read audit logs, user: $linear_rachel, at: -5d }

  stripe:
    # Acme's billing: three clinics on monthly plans, a part refund, an open invoice and a dispute.
    account: Acme
    products:
      - ref: stripe_records
        name: Acme Records
        description: Patient records, schedules and billing for small clinics, by the seat
        prices:
          - { ref: stripe_monthly, amount: 4000, interval: month, lookup_key: records_monthly }
          - { ref: stripe_yearly, amount: 40000, interval: year, lookup_key: records_yearly }
      - ref: stripe_training
        name: Staff training
        prices: [{ ref: stripe_session, amount: 24000, lookup_key: training_session }]
    customers:
      - { ref: stripe_pike_street, name: Pike Street Health, email: laura@pikestreet.example,
          metadata: { account_manager: Greg } }
      - { ref: stripe_lakeview, name: Lakeview Pediatrics, email: billing@lakeview.example, card: mastercard }
      - { ref: stripe_harbor, name: Harbor Physio, email: office@harborphysio.example }
    subscriptions:
      - { ref: stripe_pike_street_plan, customer: $stripe_pike_street, price: $stripe_monthly, quantity: 12, at: -87d }
      - { ref: stripe_lakeview_plan, customer: $stripe_lakeview, price: $stripe_monthly, quantity: 5, at: -45d }
      - { ref: stripe_harbor_plan, customer: $stripe_harbor, price: $stripe_monthly, quantity: 2, trial_days: 30, at: -20d }
    payments:
      - { ref: stripe_pike_street_training, customer: $stripe_pike_street, amount: 48000, at: -18d,
          description: "Staff training, two sessions", refunds: [{ amount: 24000, reason: requested_by_customer, at: -12d }] }
      - { ref: stripe_harbor_import, customer: $stripe_harbor, amount: 15000, description: Import of paper records,
          at: -19d, dispute: { ref: stripe_harbor_dispute, reason: product_not_received, at: -2d } }
    invoices:
      - { ref: stripe_lakeview_training, customer: $stripe_lakeview, at: -9d,
          lines: [{ description: Staff training, amount: 24000 }] }

  resend:
    # Acme's account for invoices and product news, in which one old address has bounced.
    bot: $resend_bot
    users:
      - { ref: resend_bot, email: assistant@acme.example }
      - { ref: resend_ben, email: ben@acme.example }
      - { ref: resend_rachel, email: rachel@acme.example }
      - { ref: resend_greg, email: greg@acme.example }
      - { ref: resend_mike, email: mike@acme.example }
      - { ref: resend_laura, email: laura@pikestreet.example }
      - { ref: resend_old_desk, email: frontdesk@pikestreet.example, bounces: true }
    domains:
      - { name: acme.example }
      - { name: news.acme.example, verified: false }
    segments:
      - { ref: resend_customers, name: Customers }
      - { ref: resend_staff, name: Staff }
    contacts:
      - { ref: resend_contact_laura, email: laura@pikestreet.example, first_name: Laura,
          segments: [$resend_customers], at: -20d }
      - { email: greg@acme.example, first_name: Greg, segments: [$resend_staff], at: -90d }
      - { email: ben@acme.example, first_name: Ben, segments: [$resend_staff], unsubscribed: true, at: -90d }
    emails:
      - { ref: resend_welcome, from: support@acme.example, to: [laura@pikestreet.example], at: -20d,
          subject: Welcome to Acme, text: Your clinic's records are ready., status: opened }
      - { ref: resend_bounce, from: support@acme.example, to: [frontdesk@pikestreet.example], at: -143h,
          subject: Sign-in works again, text: We are sorry about the lost hour., status: bounced }
