"""The first process inside a seal. Files, commands and connections all cross its standard input and output.

So a seal needs no network, mount or socket of the host's, and bubblewrap and containers differ only in
how this starts. It runs on the image's Python, 3.8 or later, and imports little: each attempt waits for it.
"""

from __future__ import annotations

import _socket
import os
import sys
import time
from _queue import SimpleQueue
from _struct import Struct
from _thread import allocate_lock, start_new_thread

HEAD = Struct("!BII")  # kind, channel, length
# From the host. Fields are separated by NUL.
FILE, LISTEN, DIAL, RUN, STOP, USAGE, CONFINE, FOOTPRINT = range(8)
# Both ways. Empty DATA is a half-close.
DATA, CLOSE = 8, 9
# To the host.
OPEN, OUTPUT, ANSWER, LOOKUP = range(10, 14)

CHUNK = 2**16
GRACE_S = 0.5
_TERM, _KILL, _PIPE, _XFSZ = 15, 9, 13, 25
_sending, _spawning = allocate_lock(), allocate_lock()
_links: dict[int, SimpleQueue[bytes | None]] = {}
_turns: dict[int, int] = {}  # each running command's pid, and its channel
_copying: set[int] = set()
_spawned: SimpleQueue[None] = SimpleQueue()
_disks: dict[str, int] = {}  # the file systems in memory, and what each held before the agent started
_channels = iter(range(1, 2**32, 2))  # the host's are even


def send(kind: int, channel: int, payload: bytes = b"") -> None:
    with _sending:
        sys.stdout.buffer.write(HEAD.pack(kind, channel, len(payload)) + payload)
        sys.stdout.buffer.flush()


def put_file(payload: bytes) -> None:
    path, mode_text, changed_ns, content = payload.split(b"\0", 3)
    mode, draft = int(mode_text), path + b".ancha-new"
    os.makedirs(path if mode & 0o170000 == 0o040000 else os.path.dirname(path), exist_ok=True)
    if mode & 0o170000 == 0o120000:
        os.symlink(content, draft)
    elif mode & 0o170000 == 0o040000:
        return
    else:
        draft = path if path.startswith(b"/etc/") else draft  # an engine mounts its own hosts file
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode & 0o777), "wb") as file:
            file.write(content)
        os.utime(draft, ns=(int(changed_ns), int(changed_ns)))
    if draft != path:
        os.replace(draft, path)


def listen(route: int, address: str, port: int) -> None:
    def accept() -> None:
        while True:
            try:
                descriptor, _ = server._accept()  # type: ignore[attr-defined]
            except OSError:  # such as no descriptor left
                time.sleep(0.01)
                continue
            channel = next(_channels)
            outbox = _links.setdefault(channel, SimpleQueue())
            send(OPEN, channel, b"%d" % route)
            start_new_thread(carry, (channel, _socket.socket(fileno=descriptor), outbox))

    server = _socket.socket()
    server.bind((address, port))
    server.listen(1024)
    start_new_thread(accept, ())


def dial(channel: int, port: int, outbox: SimpleQueue[bytes | None]) -> None:
    for family, address in ((_socket.AF_INET, "127.0.0.1"), (_socket.AF_INET6, "::1")):
        try:
            link = _socket.socket(family)
            link.connect((address, port))
        except OSError:
            continue
        send(ANSWER, channel, b"connected")
        carry(channel, link, outbox)
        return
    _links.pop(channel, None)
    send(ANSWER, channel)
    send(CLOSE, channel)


def carry(channel: int, link: _socket.socket, outbox: SimpleQueue[bytes | None]) -> None:
    def read() -> None:
        try:
            while data := link.recv(CHUNK):
                send(DATA, channel, data)
            send(DATA, channel)
        except OSError:
            outbox.put(None)

    link.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
    start_new_thread(read, ())
    try:
        while (data := outbox.get()) is not None:
            link.sendall(data) if data else link.shutdown(_socket.SHUT_WR)
        link.shutdown(_socket.SHUT_RDWR)
    except OSError:
        pass
    _links.pop(channel, None)
    send(CLOSE, channel)


def refuse_names(server: _socket.socket) -> None:
    """A name server that knows no name, and tells the host which were asked for."""
    while True:
        query, asker = server.recvfrom(512)
        labels, at = [], 12
        while at < len(query) and query[at]:
            labels.append(query[at + 1 : at + 1 + query[at]])
            at += 1 + query[at]
        send(LOOKUP, 0, b".".join(labels))
        server.sendto(query[:2] + b"\x81\x83\0\1\0\0\0\0\0\0" + query[12 : at + 5], asker)


def run(channel: int, payload: bytes) -> None:
    def copy() -> None:
        while data := os.read(reading, CHUNK):
            send(OUTPUT, channel, data)
        os.close(reading)
        _copying.discard(channel)

    folder, command, *pairs = payload.split(b"\0")
    # An engine passes its user's proxy in, and our own start may have needed a PYTHONHOME.
    env = {name: value for name, value in os.environb.items() if not name.lower().endswith(b"_proxy")}
    if env.get(b"PYTHONHOME", b"").startswith(b"/.ancha"):
        del env[b"PYTHONHOME"]
    env.update(pair.partition(b"=")[::2] for pair in pairs)
    reading, writing = os.pipe()
    nothing = (os.POSIX_SPAWN_OPEN, 0, "/dev/null", os.O_RDONLY, 0)
    streams = [nothing, (os.POSIX_SPAWN_DUP2, writing, 1), (os.POSIX_SPAWN_DUP2, writing, 2)]
    os.chdir(folder)
    with _spawning:
        words = [b"sh", b"-c", command]
        pid = os.posix_spawn(
            b"/bin/sh", words, env, file_actions=streams, setsid=True, setsigdef=(_PIPE, _XFSZ)
        )
        _turns[pid] = channel
    os.close(writing)
    _copying.add(channel)
    _spawned.put(None)
    start_new_thread(copy, ())


def reap() -> None:
    """As the first process, this is the parent of every orphan."""
    while True:
        try:
            pid, status = os.wait()
        except ChildProcessError:
            _spawned.get()
            continue
        with _spawning:
            if pid in _turns:
                code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
                send(ANSWER, _turns.pop(pid), b"%d" % code)


def signal_all(number: int) -> bool:
    try:
        os.kill(-1, number)  # `main` has made sure that this is a process namespace of our own
    except ProcessLookupError:
        return False
    return True


def stop(channel: int) -> None:
    started = time.monotonic()
    signal_all(_TERM)
    while (waited := time.monotonic() - started) < 10 * GRACE_S:
        if not (signal_all(_KILL if waited > GRACE_S else 0) or _copying or _turns):
            break
        time.sleep(0.001)
    send(ANSWER, channel)


def contents(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:  # the process has ended
        return b""


def processes() -> dict[str, list[bytes]]:
    """The agent's, each with the fields of its `stat` from the state on."""
    pids = (pid for pid in os.listdir("/proc") if pid.isdigit() and pid != "1")
    return {pid: fields for pid in pids if (fields := stat(f"/proc/{pid}"))}


def stat(folder: str) -> list[bytes]:
    return contents(f"{folder}/stat").rpartition(b")")[2].split()


def is_at_work(pid: str) -> bool:
    """Whether any thread wants a core or the disk. A process's own state is only its first thread's."""
    try:
        threads = os.listdir(f"/proc/{pid}/task")
    except OSError:
        return False
    return any(stat(f"/proc/{pid}/task/{thread}")[:1] in ([b"R"], [b"D"]) for thread in threads)


def usage() -> bytes:
    """How many processes the agent has, how many want a core, and the seconds that they have used."""
    found = processes()
    count, runnable = sum(one[0] != b"Z" for one in found.values()), sum(map(is_at_work, found))
    ticks = sum(int(field) for one in found.values() for field in one[11:15])
    return b"%d %d %f" % (count, runnable, ticks / os.sysconf("SC_CLK_TCK"))


def confine(most_processes: int) -> None:
    """Note what the files take so far, and cap forks that would outrun the host's looks."""
    import resource

    mounts = (line.split() for line in os.fsdecode(contents("/proc/mounts")).splitlines())
    ours = [one[1].replace("\\040", " ") for one in mounts if one[2] == "tmpfs" and one[3][:2] == "rw"]
    if "/" in ours:  # a container's files are on the engine's disk, which says nothing about it
        disks = {os.stat(path).st_dev: path for path in ours if os.path.isdir(path)}
        _disks.update({path: taken(path) for path in disks.values()})
    # Older kernels count all of the user's processes. Threads count too, and we have two for a connection.
    version = "".join(letter if letter.isdigit() else " " for letter in os.uname().release).split()
    if [*map(int, version[:2])] >= [5, 14]:
        most, allowed = 16 * most_processes + 4096, resource.getrlimit(resource.RLIMIT_NPROC)[0]
        if not 0 <= allowed <= most:
            resource.setrlimit(resource.RLIMIT_NPROC, (most, most))


def taken(path: str) -> int:
    disk = os.statvfs(path)
    return (disk.f_blocks - disk.f_bfree) * disk.f_frsize + (disk.f_files - disk.f_ffree) * 1024


def footprint(ample: int) -> bytes:
    """Its processes, their memory with ours, which holds the replies that it has not read, and its files."""
    found = processes()
    pages = sum(int(one[21]) for one in found.values()) + int(contents("/proc/1/statm").split()[1])
    memory = pages * os.sysconf("SC_PAGE_SIZE")
    if memory > ample:  # count what they share only once
        shares = (contents(f"/proc/{pid}/smaps_rollup").partition(b"\nPss:")[2] for pid in ("1", *found))
        memory = 1024 * sum(int(share.split()[0]) for share in shares if share) or memory
    files = sum(taken(path) - before for path, before in _disks.items())
    return b"%d %d %d" % (sum(one[0] != b"Z" for one in found.values()), memory, files)


def obey(kind: int, channel: int, payload: bytes) -> None:
    if kind in (DATA, CLOSE):
        if outbox := _links.get(channel):
            outbox.put(payload if kind == DATA else None)
    elif kind == FILE:
        put_file(payload)
    elif kind == LISTEN:
        address, port = payload.decode().split(":")
        listen(channel, address, int(port))
    elif kind == DIAL:
        _links[channel] = SimpleQueue()
        start_new_thread(dial, (channel, int(payload), _links[channel]))
    elif kind == RUN:
        run(channel, payload)
    elif kind == STOP:
        start_new_thread(stop, (channel,))
    elif kind == USAGE:
        send(ANSWER, channel, usage())
    elif kind == CONFINE:
        confine(int(payload))
        send(ANSWER, channel)
    elif kind == FOOTPRINT:
        send(ANSWER, channel, footprint(int(payload)))


def main() -> None:
    if os.getpid() != 1:
        sys.exit("it is not the first process of a namespace of its own")
    import _signal  # type: ignore[import-not-found]

    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)  # without a handler, no signal from inside reaches us
    names = _socket.socket(type=_socket.SOCK_DGRAM)
    names.bind(("127.0.0.1", 53))
    start_new_thread(refuse_names, (names,))
    start_new_thread(reap, ())
    while head := sys.stdin.buffer.read(HEAD.size):
        kind, channel, length = HEAD.unpack(head)
        obey(kind, channel, sys.stdin.buffer.read(length))
    os._exit(0)  # the kernel then ends every other process


if __name__ == "__main__":
    main()
