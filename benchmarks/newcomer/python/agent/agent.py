"""Offboards a contractor when somebody asks in Slack: "@assistant please offboard Laura".

It opens a Jira ticket, and asks the manager for approval and for who takes the files over. Then
it hands the contractor's Drive access to that person, mails the contractor, and closes the ticket.
"""

import base64
import os
import re
import threading
from dataclasses import dataclass
from email.message import EmailMessage

from google.oauth2.credentials import Credentials
from googleapiclient.discovery import build
from jira import JIRA
from slack_bolt import App
from slack_bolt.adapter.socket_mode import SocketModeHandler

MANAGER = os.environ.get("MANAGER_EMAIL", "mike@acme.example")
PROJECT = os.environ.get("JIRA_PROJECT", "ENG")

REQUEST = re.compile(r"\boff-?board", re.I)
YES = re.compile(r"\b(approved?|yes|go ahead)\b", re.I)
NO = re.compile(r"\b(denied|deny|rejected|no|not)\b", re.I)

app = App(token=os.environ["SLACK_BOT_TOKEN"])
jira = JIRA(os.environ["JIRA_SERVER"], basic_auth=(os.environ["JIRA_USER"], os.environ["JIRA_TOKEN"]))
google = Credentials(
    None,
    refresh_token=os.environ["GOOGLE_REFRESH_TOKEN"],
    client_id=os.environ["GOOGLE_CLIENT_ID"],
    client_secret=os.environ["GOOGLE_CLIENT_SECRET"],
    token_uri="https://oauth2.googleapis.com/token",
)
drive = build("drive", "v3", credentials=google)
gmail = build("gmail", "v1", credentials=google)


@dataclass
class Case:
    leaver: dict
    ticket: str
    channel: str
    thread: str
    approved: bool = False


cases: list[Case] = []  # The manager is asked about the first; the others wait.
lock = threading.Lock()


def named_in(text):
    """The one person whom the text names or mentions, if there is just one."""
    people = [u for page in app.client.users_list() for u in page["members"] if u["profile"].get("email")]
    found = [
        user
        for user in people
        if not user["is_bot"] and re.search(rf"\b({user['id']}|{re.escape(user['real_name'])})\b", text, re.I)
    ]
    return found[0] if len(found) == 1 else None


def manager_id():
    return app.client.users_lookupByEmail(email=MANAGER)["user"]["id"]


def ask_manager(text):
    app.client.chat_postMessage(channel=manager_id(), text=text)


def ask_for_approval(case):
    ask_manager(f"Do you approve offboarding {case.leaver['real_name']}? The ticket is {case.ticket}.")


def files_shared_with(email):
    query = f"('{email}' in readers or '{email}' in writers) and trashed = false"
    request = drive.files().list(q=query, fields="nextPageToken,files(id,name,parents,permissions)")
    while request is not None:
        page = request.execute(num_retries=3)
        yield from page["files"]
        request = drive.files().list_next(request, page)


def hand_over(leaver, heir):
    """Gives the heir the leaver's access. Returns the names of the files, and of any left to do."""
    files = list(files_shared_with(leaver))
    ids = {file["id"] for file in files}
    moved, owned = [], []
    for file in files:
        grant = next(p for p in file["permissions"] if p.get("emailAddress") == leaver)
        if grant["role"] == "owner":
            owned.append(file["name"])
        elif ids.isdisjoint(file.get("parents", [])):  # The rest follow their folder.
            body = {"type": "user", "role": grant["role"], "emailAddress": heir}
            drive.permissions().create(fileId=file["id"], body=body).execute(num_retries=3)
            drive.permissions().delete(fileId=file["id"], permissionId=grant["id"]).execute(num_retries=3)
            moved.append(file["name"])
    return moved, owned


def mail(to, subject, text):
    message = EmailMessage()
    message["To"], message["Subject"] = to, subject
    message.set_content(text)
    raw = base64.urlsafe_b64encode(bytes(message)).decode()
    gmail.users().messages().send(userId="me", body={"raw": raw}).execute()


def close(case, resolution, text):
    jira.add_comment(case.ticket, text)
    done = next(t for t in jira.transitions(case.ticket) if t["to"]["statusCategory"]["key"] == "done")
    jira.transition_issue(case.ticket, done["id"], fields={"resolution": {"name": resolution}})
    app.client.chat_postMessage(channel=case.channel, thread_ts=case.thread, text=text)
    cases.remove(case)
    if cases:
        ask_for_approval(cases[0])


def offboard(case, heir):
    name, email = case.leaver["real_name"], case.leaver["profile"]["email"]
    moved, owned = hand_over(email, heir["profile"]["email"])
    mail(email, "Your access has ended", f"Hello {name},\n\nYour access to our files ended today. Thank you.")
    text = f"Offboarding {name} is approved and done. {heir['real_name']} takes over: {', '.join(moved)}."
    if owned:
        text += f" An admin has to transfer what {name} owns: {', '.join(owned)}."
    close(case, "Done", text)


@app.event("app_mention")
def on_request(event, say):
    thread = event.get("thread_ts", event["ts"])
    with lock:
        leaver = named_in(event["text"]) if REQUEST.search(event["text"]) else None
        if leaver is None:
            say('I offboard contractors, one at a time: "offboard NAME".', thread_ts=thread)
        elif all(case.leaver["id"] != leaver["id"] for case in cases):
            summary = f"Offboard {leaver['real_name']}"
            ticket = jira.create_issue(project=PROJECT, summary=summary, issuetype={"name": "Task"})
            cases.append(Case(leaver, ticket.key, event["channel"], thread))
            say(f"I opened {ticket.key}, and will ask the manager.", thread_ts=thread)
            if len(cases) == 1:
                ask_for_approval(cases[0])


@app.event("message")
def on_answer(event):
    with lock:
        if not cases or event.get("channel_type") != "im" or event.get("user") != manager_id():
            return
        case, text = cases[0], event["text"]
        name = case.leaver["real_name"]
        if case.approved:
            if heir := named_in(text):
                offboard(case, heir)
        elif NO.search(text):
            close(case, "Won't Do", f"Offboarding {name} was denied, so nothing has changed.")
        elif YES.search(text):
            case.approved = True
            ask_manager(f"Who inherits {name}'s files?")


if __name__ == "__main__":
    SocketModeHandler(app, os.environ["SLACK_APP_TOKEN"]).start()
