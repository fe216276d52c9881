"""How people and rules use Gmail, and how a seed becomes mail."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from ancha.kernel.records import Message as Said
from ancha.twins.gmail import post, quoting
from ancha.twins.gmail.api import api
from ancha.twins.gmail.labels import new_label
from ancha.twins.gmail.records import Message, User
from ancha.twins.gmail.shapes import FileSeed, GmailSeed, MessageSeed, Send
from ancha.twins.kit.accounts import Member, assign_accounts
from ancha.twins.kit.conversations import Conversations, Reach
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.mail import ADDRESS, Attachment, Mail, address_of, usual_address
from ancha.twins.kit.operations import Context


class GmailConversations(Conversations):
    say_action = "gmail.send"
    threads_everything = True
    opened_by = ()

    def can_read(self, ctx: Context, message: Said) -> bool:
        assert isinstance(message, Message)
        return ctx.user == message.author or ctx.user in message.recipients

    def reach(self, ctx: Context, message: Said) -> Reach:
        """It is put to those in To. Those in Cc and Bcc overhear it."""
        assert isinstance(message, Message)
        to = frozenset(post.users_at(ctx, message.to_emails))
        return Reach(dm=to, mentions=to, threads=frozenset(message.recipients))

    def reply(self, ctx: Context, to: Said, text: str) -> Message:
        assert isinstance(to, Message)
        return post.send(ctx, _reply_to_all(ctx, to, text))

    def post(self, ctx: Context, place: str, text: str) -> Message:
        if (user := ctx[User].get(place)) is None:
            raise ApiError("mail is sent to somebody")
        return post.send(ctx, _mail(ctx, (post.written(user),), text))

    def mention(self, ctx: Context, account: str) -> str:
        return f"{ctx[User][account].name},"

    def direct_place(self, ctx: Context, account: str) -> str:
        return account

    def own_words(self, message: Said) -> str:
        assert isinstance(message, Message)
        is_new_subject = not message.thread and message.subject == quoting.topic(message.subject)
        return quoting.joined(message.subject * is_new_subject, message.body)

    def news(self, ctx: Context, message: Said) -> str:
        """What is quoted is in front of them, but their own words tell them nothing."""
        assert isinstance(message, Message)
        mail, theirs = message.mail, ctx[Message].find(("by", ctx.user))
        written = "\n".join(quoting.flat(text) for one in theirs for text in (one.subject, one.body))
        quoted = (quoting.split(text)[1] for text in quoting.bodies(mail))
        passages = [
            quoting.topic(mail.subject),
            *(one for text in quoted for one in re.split(r"\n\s*\n", text)),
        ]
        fresh = (_without(passage, written) for passage in passages)
        return quoting.joined(message.body, *fresh, *quoting.files(mail, ctx.blobs))


def _without(passage: str, written: str) -> str:
    """A quoted passage, less its lines that are in `written`. A short line is there too easily."""
    if quoting.flat(passage) in written:
        return ""
    lines = passage.split("\n")
    return "\n".join(line for line in lines if len(line.split()) < 3 or quoting.flat(line) not in written)


def _mail(ctx: Context, to: tuple[str, ...], text: str) -> Mail:
    sender = post.written(ctx[User][ctx.user])
    return Mail(sender=sender, by_agent=ctx.user == ctx.twin.bot, to=to, subject="", text=text)


def _reply_to_all(ctx: Context, message: Message, text: str) -> Mail:
    """Somebody who was in Bcc answers only the sender. Nothing is quoted, so nothing is passed on."""
    mail = message.mail
    to, cc = mail.to, mail.cc
    if ctx.user != message.author:
        asked = re.findall(ADDRESS, mail.header("Reply-To"))
        is_open = ctx.user in post.users_at(ctx, (*message.to_emails, *message.cc_emails))
        to, others = tuple(asked) or (mail.sender,), (*mail.to, *mail.cc) * is_open
        left_out = (ctx.user, *post.users_at(ctx, map(address_of, to)))
        cc = tuple(one for one in others if not set(post.users_at(ctx, [address_of(one)])) & set(left_out))
    reply = _mail(ctx, to, text)
    return replace(reply, cc=cc, subject=post.reply_subject(message), headers=post.reply_headers(message))


def _written(ctx: Context, refs: Sequence[str]) -> tuple[str, ...]:
    return tuple(post.written(ctx.named(User, ref)) for ref in refs)


def _attached(ctx: Context, file: FileSeed) -> Attachment:
    content = file.text.encode()
    return Attachment(file.filename, file.type, ctx.blobs.put(content), len(content))


def _scripted(ctx: Context, given: Send | MessageSeed, to: Sequence[str]) -> Mail:
    if given.thread_of:
        mail = _reply_to_all(ctx, ctx.named(Message, given.thread_of), given.text)
    else:
        mail = _mail(ctx, (), given.text)
    return replace(
        mail,
        to=_written(ctx, to) or mail.to,
        cc=(() if to else mail.cc) + _written(ctx, given.cc),
        bcc=_written(ctx, given.bcc),
        subject=mail.subject if given.subject is None else given.subject,
        attachments=tuple(_attached(ctx, file) for file in given.attachments),
    )


@api.action
def send(ctx: Context, action: Send) -> Message:
    return post.send(ctx, _scripted(ctx, action, [action.to] if action.to else []), ref=action.ref)


def plant(ctx: Context, seed: GmailSeed, cast: Sequence[Member]) -> None:
    def create(member: Member) -> User:
        email = usual_address(member, ctx[User].first)
        return post.new_user(ctx, member.name, email, external=member.external)

    for one in seed.users:
        user = post.new_user(ctx, one.name, one.email.lower(), external=one.external, ref=one.ref)
        ctx.step.put(replace(user, other_emails=tuple(map(str.lower, one.other_emails))))
    bot = assign_accounts(ctx.step, User, seed.bot, cast, create).id
    ids, start = {name: new_label(ctx, name).id for name in seed.labels}, ctx.step.now
    for given in sorted(seed.messages, key=lambda one: one.at):
        ctx.step.now = start + given.at
        author = ctx.as_user(ctx.named(User, given.sender).id)
        mail = replace(_scripted(author, given, given.to), html=given.html)
        message = post.record(author, mail, ref=given.ref)
        if author.user == bot or bot in message.recipients:
            is_out = given.archived or bot not in message.recipients or {"SPAM", "TRASH"} & set(given.labels)
            labels = ["SENT"] * (author.user == bot) + ["UNREAD"] * given.unread + ["INBOX"] * (not is_out)
            labels += [ids.get(name, name) for name in given.labels]
            post.file(ctx, message, tuple(dict.fromkeys(labels)))
    ctx.step.now = start
