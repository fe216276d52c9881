# yaml-language-server: $schema=.ancha/schemas/ancha.json
# `ancha docs reference` describes each field.
version: 2
agent:
  name: agent
  # Guessed: it starts at agent.py:164.
  run: python agent.py
  # Guessed: Socket Mode at agent.py:18.
  input: events
  events: socket
  # An empty value passes your own through, from the shell, .env or `ancha secrets`.
  env:
    JIRA_SERVER: $JIRA_URL
    JIRA_USER: $JIRA_EMAIL
    JIRA_TOKEN: $JIRA_API_TOKEN
    GOOGLE_REFRESH_TOKEN: $GOOGLE_DRIVE_REFRESH_TOKEN
    GOOGLE_CLIENT_ID: $GOOGLE_DRIVE_CLIENT_ID
    GOOGLE_CLIENT_SECRET: $GOOGLE_DRIVE_CLIENT_SECRET
defaults:
  attempts: 1
  # Sealed, or it could call a real vendor: the package that makes the client at agent.py:36 can call services
  # that have no twin; the package that makes the client at agent.py:37 can call services that have no twin;
  # googleapiclient in agent.py:15 would call a real service.
  on: sandbox
