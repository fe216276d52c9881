// For each kind of trouble: what the owner is asked, and what each of their answers leads to.
import { stripe } from './clients.js'

export const playbooks = {
  dispute: {
    question: (c) =>
      `${c.account.name} disputed a payment of ${c.amount} (${c.reason}). Should we contest or accept the dispute?`,
    choices: {
      contest: {
        words: /\b(contest|fight|challenge)/i,
        issue: (c) => ({ title: `Gather evidence: ${c.account.name} disputes ${c.amount}`, priority: 1, dueDate: c.due }),
        mail: (c) => ({
          subject: `Your dispute of ${c.amount}`,
          text: `Your bank told us that you dispute our charge of ${c.amount}. We believe that the charge is right, and will contest it. If there was a mix-up, reply and we will sort it out.`,
        }),
      },
      accept: {
        words: /\b(accept|concede|let it go)/i,
        async act(c) {
          const dispute = await stripe.disputes.retrieve(c.id)
          if (dispute.status !== 'lost') await stripe.disputes.close(c.id)
        },
        issue: (c) => ({ title: `Write off ${c.amount} for ${c.account.name}`, priority: 3 }),
        mail: (c) => ({
          subject: `Your dispute of ${c.amount}`,
          text: `We accept your dispute of ${c.amount}. Your bank will return the money within ten working days.`,
        }),
      },
    },
  },
  renewal: {
    question: (c) =>
      `The renewal of ${c.amount} for ${c.account.name} failed. Should we remind them or cancel the subscription?`,
    choices: {
      remind: {
        words: /\b(remind|chase|nudge)/i,
        issue: (c) => ({ title: `Follow up: ${c.account.name} owes ${c.amount}`, priority: 2 }),
        mail: (c) => ({
          subject: 'Please update your card',
          text: `We could not collect ${c.amount} for your subscription. Please update your card, and we will try again.`,
        }),
      },
      cancel: {
        words: /\b(cancel|end it)/i,
        async act(c) {
          const subscription = await stripe.subscriptions.retrieve(c.subscription)
          if (subscription.status !== 'canceled') await stripe.subscriptions.cancel(c.subscription)
        },
        issue: (c) => ({ title: `Offboard ${c.account.name}`, priority: 3 }),
        mail: (c) => ({
          subject: 'Your subscription has ended',
          text: `We could not collect ${c.amount}, so your subscription is cancelled. Reply if you would like it back.`,
        }),
      },
    },
  },
}

// The one choice that a reply names, if it names exactly one and does not turn it round.
export function choiceIn(kind, text) {
  if (/\b(not|never|don't)\b/i.test(text)) return undefined
  const named = Object.entries(playbooks[kind].choices).filter(([, choice]) => choice.words.test(text))
  return named.length === 1 ? named[0][0] : undefined
}
