"""Runs one program: passes on its lines, stops it when asked, and leaves none of its descendants behind."""

from __future__ import annotations

import codecs
import contextlib
import os
import re
import select
import signal
import subprocess
import time
from collections import deque
from collections.abc import Callable

from descendants import adopt_orphans, kill_all, signal_all
from hiding import Hider
from launch import Ended

CHECK_SECONDS = 0.2
GRACE_SECONDS = 10
LINE_LENGTH = 16_000
QUOTED_LINES = 8
# Every descendant inherits it, also one that has left the process group.
MARK = "RELATCH_ATTEMPT"
# If the launcher is killed, its task gets another attempt, which must not run beside this one. So a shell waits for its
# input to close, and then kills the process group and whatever has the mark.
GUARD = """read -r _; kill -s KILL -- "-$0"
for file in $(grep -lzxF "$1" /proc/[0-9]*/environ); do file=${file#/proc/}; kill -s KILL "${file%/*}"; done"""

Write = Callable[[list[str]], None]


class Lines:
    """Turns one pipe's bytes into lines with no secret in them."""

    def __init__(self, hider: Hider, write: Write) -> None:
        self._hider, self._write = hider, write
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._rest = ""
        self.last = ""

    def feed(self, data: bytes) -> None:
        """No data means that the pipe has closed."""
        text = self._hider.hide(self._rest + self._decoder.decode(data, not data))
        # A progress bar redraws its line after a carriage return, and may never end it.
        *whole, rest = re.sub(r"(?<=[^\r\n])\r+(?=[^\r\n])", "\n", text).split("\n")
        # A secret may have arrived in part, so an endless line keeps back as much as the longest one takes.
        ready = len(rest) if not data else max(0, len(rest) - self._hider.longest) // LINE_LENGTH * LINE_LENGTH
        self._rest = rest[ready:]
        lines = [line.strip("\r") for line in (*whole, *([rest[:ready]] if ready else []))]
        self.last = next((line for line in reversed(lines) if line.strip()), self.last)
        self._write([line[at : at + LINE_LENGTH] for line in lines for at in range(0, len(line) or 1, LINE_LENGTH)])


class Finished:
    def __init__(self, code: int, last_line: str, last_lines: deque[str]) -> None:
        self.code = code
        """Negative for a signal."""
        self.last_line = last_line
        """The last line of standard output that is not blank."""
        self._last_lines = last_lines

    def ending(self) -> str:
        """For an error. An alert leaves out what follows these first words."""
        return "\n".join(["Its output ends:", *self._last_lines])


class Supervisor:
    """`why_stop` gives the end that the work is to have, once it must stop."""

    def __init__(
        self, key: str, environment: dict[str, str], hider: Hider, write: Write, why_stop: Callable[[], Ended | None]
    ) -> None:
        self.environment = {**environment, MARK: key}
        self.hider, self.write = hider, write
        self._mark = f"{MARK}={key}"
        self._why_stop = why_stop
        adopt_orphans()

    def run(self, command: list[str], cwd: str, *, interrupt_seconds: int = 0, is_quiet: bool = False) -> Finished:
        """With `interrupt_seconds`, a stop sends the program alone one SIGINT, and gives it that long."""
        last_lines: deque[str] = deque(maxlen=QUOTED_LINES)

        def write(lines: list[str]) -> None:
            last_lines.extend(line for line in lines if line.strip())
            if not is_quiet:
                self.write(lines)

        pipe, nothing = subprocess.PIPE, subprocess.DEVNULL
        with subprocess.Popen(
            command, cwd=cwd, env=self.environment, stdin=nothing, stdout=pipe, stderr=pipe, start_new_session=True
        ) as child:
            guard_command = ["/bin/sh", "-c", GUARD, str(child.pid), self._mark]
            out, err = (Lines(self.hider, write) for _ in range(2))
            pipes = {stream.fileno(): lines for stream, lines in ((child.stdout, out), (child.stderr, err)) if stream}
            with subprocess.Popen(guard_command, stdin=pipe, stderr=nothing, start_new_session=True) as guard:
                try:
                    stopped = self._follow(child, pipes, interrupt_seconds, spared=guard.pid)
                finally:
                    kill_all(child, spared=guard.pid)
                    guard.kill()
            drained_by = time.monotonic() + 1
            while pipes and time.monotonic() < drained_by:
                _read(pipes)
        if stopped:
            raise stopped
        return Finished(child.returncode, out.last, last_lines)

    def _follow(
        self, child: subprocess.Popen[bytes], pipes: dict[int, Lines], interrupt_seconds: int, spared: int
    ) -> Ended | None:
        stopped, kill_at = None, float("inf")
        while child.poll() is None and time.monotonic() < kill_at:
            if not stopped and (stopped := self._why_stop()):
                kill_at = time.monotonic() + (interrupt_seconds or GRACE_SECONDS)
                if interrupt_seconds:
                    child.send_signal(signal.SIGINT)
                else:
                    signal_all(child, signal.SIGTERM, spared)
            if pipes:
                _read(pipes)
            else:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    child.wait(CHECK_SECONDS)
        return stopped


def _read(pipes: dict[int, Lines]) -> None:
    for ready in select.select(list(pipes), [], [], CHECK_SECONDS)[0]:
        data = os.read(ready, 65_536)
        pipes[ready].feed(data)
        if not data:
            del pipes[ready]


def death(code: int, subject: str, **more: object) -> Ended:
    """The end of a program that has not exited with 0. A shell reports a child's signal as 128 and its number."""
    if code in (-signal.SIGKILL, 128 + signal.SIGKILL):
        message = f"{subject} was killed with SIGKILL, which is how a system ends a process when memory runs out."
        return Ended("OutOfMemory", f"{message} Give the task more memoryGb.", "failed", **more)
    if code < 0:
        return Ended("CodeDied", f"{subject} was killed with {signal.Signals(-code).name}.", "failed", **more)
    return Ended("CommandFailed", f"{subject} exited with code {code}.", "failed", **more)
