"""A busy machine does not make an agent look idle."""

import subprocess
import sys

from ancha.kernel.clock import Clock
from ancha.runner.idle import Idle, Patience
from ancha.runner.sealing.keeper import is_at_work
from ancha.runner.turn import Turn
from benchmarks.soak.agent import Watch
from tests.support import wait_for


def test_calls_get_the_chance_to_be_read_after_we_were_held_up():
    watch = Watch()
    turn = Turn(Clock(0, lambda *_: None), watch.monotonic, 1)
    idle = Idle(turn, Patience(idle_s=1, waits=9), watch.monotonic)
    idle.prompted()
    idle.look()
    watch.now_s += 1.5
    idle.look()
    assert turn.working
    idle.look()
    assert not turn.working
    watch.now_s += 60
    assert [idle.is_over(), idle.is_over()] == [False, True]


def test_work_on_any_thread_counts():
    code = """
import sys, threading
def work():
    while not told: pass
told = []
threading.Thread(target=work).start()
print(flush=True)
told.append(input())
sys.stdin.read()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([sys.executable, "-S", "-c", code], **pipes) as process:
        process.stdout.readline()
        wait_for(lambda: all(is_at_work(str(process.pid)) for _ in range(200)))
        process.stdin.write(b"\n")
        wait_for(lambda: not is_at_work(str(process.pid)))
    assert not is_at_work(str(process.pid))
