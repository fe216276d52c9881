import { createHmac, timingSafeEqual } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import express from 'express'
import { stripe } from './clients.js'
import { onSlackMessage, onStripeEvent } from './desk.js'

// Events are acknowledged at once and worked on one at a time, so that two never race on a case.
let queue = Promise.resolve()
function enqueue(name, work) {
  queue = queue.then(async () => {
    for (const pause of [500, 2000, 8000, undefined]) {
      try {
        return await work()
      } catch (error) {
        console.error(`${name} failed: ${error.message}`)
        if (pause) await sleep(pause)
      }
    }
  })
}

function signedBySlack(req) {
  const time = req.get('x-slack-request-timestamp')
  if (!(Math.abs(Date.now() / 1000 - time) < 300)) return false
  const digest = createHmac('sha256', process.env.SLACK_SIGNING_SECRET).update(`v0:${time}:${req.body}`).digest('hex')
  const [given, wanted] = [req.get('x-slack-signature') ?? '', `v0=${digest}`].map((text) => Buffer.from(text))
  return given.length === wanted.length && timingSafeEqual(given, wanted)
}

const app = express()
app.use(express.raw({ type: 'application/json' }))

app.get('/healthz', (req, res) => res.send('ok'))

app.post('/webhooks/stripe', (req, res) => {
  let event
  try {
    event = stripe.webhooks.constructEvent(req.body, req.get('stripe-signature'), process.env.STRIPE_WEBHOOK_SECRET)
  } catch (error) {
    return res.status(400).send(error.message)
  }
  enqueue(event.type, () => onStripeEvent(event))
  res.sendStatus(200)
})

app.post('/webhooks/slack', (req, res) => {
  if (!signedBySlack(req)) return res.sendStatus(401)
  const { type, challenge, event } = JSON.parse(req.body)
  if (type === 'url_verification') return res.send(challenge)
  if (event?.type === 'message') enqueue('message', () => onSlackMessage(event))
  res.sendStatus(200)
})

const port = process.env.PORT ?? 3000
app.listen(port, () => console.log(`billing desk listening on ${port}`))
