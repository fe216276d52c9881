# yaml-language-server: $schema=.ancha/schemas/ancha.json
# `ancha docs reference` describes each field.
version: 2
agent:
  name: billing-desk
  # Guessed: `start` in package.json.
  run: node src/server.js
  # Guessed: the route at src/server.js:46, the route at src/server.js:35.
  input: events
  events: { slack: "/webhooks/slack", stripe: "/webhooks/stripe" }
  # An empty value passes your own through, from the shell, .env or `ancha secrets`.
  env:
    HUBSPOT_TOKEN: $HUBSPOT_ACCESS_TOKEN
    DATA_DIR: $ANCHA_STATE_DIR
    MAIL_FROM:
    LINEAR_TEAM:
defaults:
  attempts: 1
  # Sealed, or it could call a real vendor: its Node SDKs have no base URL, and reach the twins only while
  # they keep Ancha's NODE_OPTIONS.
  on: sandbox
