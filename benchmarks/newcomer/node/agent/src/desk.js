// A case goes: opened by Stripe, put to the account's owner, decided, carried out.
// Vendors send events more than once, so each step is safe to repeat.
import { randomUUID } from 'node:crypto'
import { linear, resend, slack, stripe } from './clients.js'
import { findAccount } from './crm.js'
import { choiceIn, playbooks } from './playbooks.js'
import { cases, save } from './store.js'

const money = (cents, currency) => new Intl.NumberFormat('en-US', { style: 'currency', currency }).format(cents / 100)

export async function onStripeEvent({ type, data: { object } }) {
  if (type === 'charge.dispute.created') {
    const charge = await stripe.charges.retrieve(object.charge, { expand: ['customer'] })
    await open(object.id, charge.customer.email, {
      kind: 'dispute',
      amount: money(object.amount, object.currency),
      reason: object.reason.replaceAll('_', ' '),
      due: new Date(object.evidence_details.due_by * 1000).toISOString().slice(0, 10),
    })
  } else if (type === 'invoice.payment_failed' && object.billing_reason === 'subscription_cycle') {
    await open(object.id, object.customer_email, {
      kind: 'renewal',
      amount: money(object.amount_due, object.currency),
      subscription: object.parent.subscription_details.subscription,
    })
  }
}

async function open(id, email, details) {
  if (cases[id]) return
  const c = { id, ...details, account: await findAccount(email), issueId: randomUUID() }
  const asked = await slack.chat.postMessage({ channel: c.account.owner.slackId, text: playbooks[c.kind].question(c) })
  cases[id] = { ...c, channel: asked.channel, thread: asked.ts }
  save()
}

export async function onSlackMessage(message) {
  if (message.bot_id || message.subtype) return
  const waiting = Object.values(cases).filter(
    (c) => !c.closed && c.channel === message.channel && c.account.owner.slackId === message.user,
  )
  if (!waiting.length) return
  const c = message.thread_ts ? waiting.find((c) => c.thread === message.thread_ts) : waiting.length === 1 && waiting[0]
  if (!c) {
    await slack.chat.postMessage({ channel: message.channel, text: 'Please answer in the thread of the case you mean.' })
    return
  }
  c.choice ??= choiceIn(c.kind, message.text)
  if (!c.choice) {
    await say(c, `Sorry, I need one word. Should we ${Object.keys(playbooks[c.kind].choices).join(' or ')}?`)
    return
  }
  c.note ??= message.text
  save()
  await carryOut(c)
}

async function carryOut(c) {
  const choice = playbooks[c.kind].choices[c.choice]
  await choice.act?.(c)
  const issue = await fileIssue(c, choice.issue(c))
  const { subject, text } = choice.mail(c)
  const { error } = await resend.emails.send(
    {
      from: process.env.MAIL_FROM ?? 'billing@acme.example',
      to: c.account.email,
      subject,
      text: `Hello ${c.account.firstName},\n\n${text}\n\nAcme billing`,
    },
    { idempotencyKey: `case-${c.id}` },
  )
  if (error) throw new Error(`Resend refused the mail: ${error.message}`)
  c.closed = true
  save()
  await say(c, `Done. I filed ${issue.identifier} and wrote to ${c.account.firstName}.`)
}

async function fileIssue(c, fields) {
  const filed = await linear.issues({ filter: { id: { eq: c.issueId } } })
  if (filed.nodes.length) return filed.nodes[0]
  const key = process.env.LINEAR_TEAM
  const teams = await linear.teams(key ? { filter: { key: { eq: key } } } : {})
  const description = `Stripe: ${c.id}\nCustomer: ${c.account.email}\n\n${c.account.owner.name} said:\n> ${c.note}`
  const created = await linear.createIssue({ id: c.issueId, teamId: teams.nodes[0].id, description, ...fields })
  return created.issue
}

const say = (c, text) => slack.chat.postMessage({ channel: c.channel, thread_ts: c.thread, text })
