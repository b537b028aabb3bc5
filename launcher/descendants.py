"""Finds and ends all that a program has started. On Linux that is every descendant, and elsewhere its process group."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import time

PR_SET_CHILD_SUBREAPER = 36
KILLING_SECONDS = 5


def adopt_orphans() -> None:
    """Makes a process whose parent has ended a child of this one, so that a daemon stays among its descendants."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _descendants(spared: int) -> list[int]:
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else []):
        with contextlib.suppress(OSError), open(f"/proc/{name}/stat", "rb") as stat:
            # The parent is the second field after the program's name, which may hold anything.
            children.setdefault(int(stat.read().rpartition(b")")[2].split()[1]), []).append(int(name))
    found = [pid for pid in children.get(os.getpid(), []) if pid != spared]
    for pid in found:
        found += children.get(pid, [])
    return found


def signal_all(child: subprocess.Popen[bytes], number: int, spared: int) -> list[int]:
    """Each process gets the signal once. Gives the descendants that there were."""
    descendants = _descendants(spared)
    with contextlib.suppress(OSError):
        os.killpg(child.pid, number)
    for pid in descendants:
        with contextlib.suppress(OSError):
            if os.getpgid(pid) != child.pid:
                os.kill(pid, number)
    return descendants


def kill_all(child: subprocess.Popen[bytes], spared: int) -> None:
    """Goes on until none is left, since a process may start another as it is being killed."""
    until = time.monotonic() + KILLING_SECONDS
    while (left := signal_all(child, signal.SIGKILL, spared)) and time.monotonic() < until:
        child.wait()
        for pid in left:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(pid, os.WNOHANG)
