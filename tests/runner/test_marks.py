import asyncio
import socket

from ancha.runner.seeding import plant
from ancha.runner.world import LiveWorld
from tests.support import load, scene


def test_a_replay_does_not_listen_where_its_recording_did(tmp_path, monkeypatch):
    first, create = [socket.create_server(("127.0.0.1", 0))], socket.create_server
    recorded = f"127.0.0.1:{first[0].getsockname()[1]}"
    monkeypatch.setattr(socket, "create_server", lambda *a, **k: first.pop() if first else create(*a, **k))
    test = load(scene())

    async def marks():
        world = LiveWorld(test, plant(test.world), 1, tmp_path)
        await world.open({recorded: "desk"})
        await world.close()
        return world.marks

    found = asyncio.run(marks())
    assert (found[recorded], sorted(found.values())) == ("desk", ["desk", "slack"])
