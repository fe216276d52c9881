import 'dotenv/config'
import { Client as HubSpot } from '@hubspot/api-client'
import { LinearClient } from '@linear/sdk'
import { WebClient } from '@slack/web-api'
import { Resend } from 'resend'
import Stripe from 'stripe'

export const stripe = new Stripe(process.env.STRIPE_SECRET_KEY)
export const hubspot = new HubSpot({ accessToken: process.env.HUBSPOT_TOKEN })
export const slack = new WebClient(process.env.SLACK_BOT_TOKEN)
export const linear = new LinearClient({ apiKey: process.env.LINEAR_API_KEY })
export const resend = new Resend(process.env.RESEND_API_KEY)
