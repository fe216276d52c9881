"""What the `ancha` command asks of a server. The guard has checked the key."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import IO, cast

from aiohttp import web
from msgspec import Struct

from ancha import __version__
from ancha.console import copies
from ancha.console.library import Kind
from ancha.console.site import SITE
from ancha.server import wire
from ancha.server.access import Access
from ancha.server.commands import Call, Commands
from ancha.server.guard import key_of, need_admin
from ancha.server.home import Home
from ancha.server.jobs import Jobs
from ancha.spec.problems import excerpt, usage
from ancha.workspace import archives, packing, parcels
from ancha.workspace.orders import Order, Ticket
from ancha.workspace.outbox import Receipt
from ancha.workspace.picking import locate

_COPY = "/api/copies/{kind:test|world}/{id}"
_POLL_S = 10


class _NewKey(Struct, forbid_unknown_fields=True):
    name: str
    admin: bool = False


class _Secret(Struct, forbid_unknown_fields=True):
    value: bytes


class Api:
    def __init__(self, home: Home, access: Access, jobs: Jobs) -> None:
        self._home, self._access, self._jobs, self._commands = home, access, jobs, Commands(home)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/whoami", self._whoami),
            web.post("/api/logout", self._logout),
            web.get("/api/keys", self._keys),
            web.post("/api/keys", self._create_key),
            web.post("/api/keys/revoke", self._revoke_key),
            web.get("/api/secrets", self._secrets),
            web.put("/api/secrets/{name}", self._set_secret),
            web.delete("/api/secrets/{name}", self._delete_secret),
            web.post("/api/commands", self._command),
            web.get("/api/definitions/{kind:test|world}", self._definitions),
            web.get(_COPY, self._copy),
            web.delete(_COPY, self._discard),
            web.get("/api/runs/{id:[0-9a-f]{12}}", self._receipt),
            web.get("/api/page", self._page),
            web.get("/api/archive", self._export),
            web.post("/api/runs", self._import),
            web.post("/api/uploads", self._upload),
            web.post("/api/jobs", self._submit),
            web.get("/api/jobs/{id}", self._news),
            web.delete("/api/jobs/{id}", self._interrupt),
        ]

    async def _whoami(self, request: web.Request) -> web.Response:
        return wire.answer({"key": key_of(request), "version": __version__})

    async def _logout(self, request: web.Request) -> web.Response:
        key = key_of(request)
        return wire.answer({"revoked": self._access.revoke(key.id) if key.parent else []})

    async def _keys(self, request: web.Request) -> web.Response:
        need_admin(request)
        return wire.answer(self._access.listed())

    async def _create_key(self, request: web.Request) -> web.Response:
        need_admin(request)
        wanted = await wire.read(request, _NewKey)
        return wire.answer(self._access.create(wanted.name, wanted.admin))

    async def _revoke_key(self, request: web.Request) -> web.Response:
        need_admin(request)
        return wire.answer(self._access.revoke(await wire.read(request, str)))

    async def _secrets(self, request: web.Request) -> web.Response:
        return wire.answer({"names": self._home.vault.names()})

    async def _set_secret(self, request: web.Request) -> web.Response:
        need_admin(request)  # a base URL is a secret too, and decides where a key goes
        self._home.vault.set(request.match_info["name"], (await wire.read(request, _Secret)).value)
        return await self._secrets(request)

    async def _delete_secret(self, request: web.Request) -> web.Response:
        need_admin(request)
        self._home.vault.delete(request.match_info["name"])
        return await self._secrets(request)

    async def _command(self, request: web.Request) -> web.Response:
        return wire.answer(await self._commands.run((await wire.read(request, Call)).call))

    async def _definitions(self, request: web.Request) -> web.Response:
        library, kind = request.app[SITE].library, cast(Kind, request.match_info["kind"])
        return wire.answer(await asyncio.to_thread(library.described, kind, request.query.get("id")))

    async def _copy(self, request: web.Request) -> web.Response:
        return wire.answer(copies.text_of_copy(self._home.project, *_copy_named(request)))

    async def _discard(self, request: web.Request) -> web.Response:
        copies.discard(self._home.project, *_copy_named(request))
        return wire.answer(request.match_info["id"])

    async def _receipt(self, request: web.Request) -> web.Response:
        id = request.match_info["id"]
        return wire.answer(Receipt(id, is_new=not self._home.workspace.folder_of(id)))

    async def _page(self, request: web.Request) -> web.Response:
        id, kind = request.query.get("id", ""), request.query.get("kind", "")
        return wire.answer(await asyncio.to_thread(request.app[SITE].library.page_of, id, kind))

    async def _export(self, request: web.Request) -> web.StreamResponse:
        id = request.query.get("id", "")
        if not (found := await asyncio.to_thread(locate, self._home.workspace, id)):
            message = f"no run or attempt has the id `{excerpt(id)}`, here or on the server"
            raise usage("not_found", message, "`ancha runs` lists the runs.")
        if (run := found[0]).status == "running":  # a copy is never brought up to date
            raise usage("busy", f"the run {run.id} is still going", "Try again when it has ended.")
        with TemporaryFile(dir=self._home.scratch) as file:
            await asyncio.to_thread(parcels.export, self._home.workspace, Path(run.dir), file)
            response = web.StreamResponse(headers={"Content-Type": "application/gzip"})
            response.content_length = os.fstat(file.fileno()).st_size
            await response.prepare(request)
            while chunk := file.read(2**18):
                await response.write(chunk)
        return response

    async def _import(self, request: web.Request) -> web.Response:
        with self._draft() as file:
            await _receive(request, file, parcels.LIMITS)
            run, is_new = await asyncio.to_thread(parcels.take_in, self._home.workspace, file, parcels.LIMITS)
        return wire.answer(Receipt(run.id, is_new))

    async def _upload(self, request: web.Request) -> web.Response:
        with self._draft() as file:
            digest = await _receive(request, file, packing.LIMITS)
            os.replace(file.name, self._home.upload(digest))
        self._jobs.prune()
        return wire.answer(Ticket(digest))

    @contextmanager
    def _draft(self) -> Iterator[IO[bytes]]:
        with NamedTemporaryFile(dir=self._home.scratch, delete=False) as file:
            try:
                yield file
            finally:
                Path(file.name).unlink(missing_ok=True)

    async def _submit(self, request: web.Request) -> web.Response:
        job = self._jobs.submit(await wire.read(request, Order, 2**27), is_followed=True)
        return wire.answer(Ticket(job.id))

    async def _news(self, request: web.Request) -> web.Response:
        job, seen = self._jobs.find(request.match_info["id"]), request.query.get("seen", "0")
        if not (seen.isascii() and seen.isdigit() and len(seen) < 9):
            raise usage("invalid_request", "`seen` is a number of attempts", "Use the `ancha` command.")
        news = await job.since(int(seen), request.query.get("state", ""), _POLL_S)
        if not self._access.by_id(key_of(request).id):
            raise usage("not_signed_in", "the key was revoked, which stops its run", "Run `ancha login`.")
        return wire.answer(news)

    async def _interrupt(self, request: web.Request) -> web.Response:
        (job := self._jobs.find(request.match_info["id"])).interrupted.set()
        return wire.answer(Ticket(job.id))


def _copy_named(request: web.Request) -> tuple[Kind, str]:
    return cast(Kind, request.match_info["kind"]), request.match_info["id"]


async def _receive(request: web.Request, into: IO[bytes], limits: archives.Limits) -> str:
    """Returns its digest."""
    size, digest = 0, sha256()
    async for chunk in request.content.iter_any():
        if max(size := size + len(chunk), request.content_length or 0) > limits.packed:
            raise usage("too_large", f"the archive holds over {limits}", "Send less.")
        digest.update(chunk)
        into.write(chunk)
    into.flush()
    into.seek(0)
    return digest.hexdigest()
