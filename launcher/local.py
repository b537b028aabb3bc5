"""The launcher on the user's machine: local.py FOLDER. lib/model/format/launch.ts names the folder's files.

It needs nothing of the embedded engine once it has started, so it outlives that.
"""

from __future__ import annotations

import json
import os
import shutil
import signal
import sys
import time

from launch import Launch
from work import Host, do_work


def main(folder: str) -> None:
    # An engine that finds no process here creates this file itself, and may then start another attempt.
    try:
        with open(os.path.join(folder, "pid"), "x") as file:
            file.write(str(os.getpid()))
    except OSError:
        return
    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda received, _: signals.append(received))
    with open(os.path.join(folder, "launch.json"), encoding="utf-8") as file:
        launch = Launch(json.load(file))

    scratch = os.path.join(folder, "work")
    project = os.path.join(scratch, "code", launch.text("projectName"))
    if "projectFolder" in launch.given:
        shutil.copytree(launch.text("projectFolder"), project)
    else:
        os.makedirs(project)

    def is_asked_to_stop() -> bool:
        return bool(signals) or os.path.exists(os.path.join(folder, "stop")) or not os.path.exists(folder)

    with open(os.path.join(folder, "log"), "a", encoding="utf-8", newline="\n") as log:

        def write(lines: list[str]) -> None:
            now = int(time.time() * 1000)
            log.write("".join(f"{now} {line}\n" for line in lines))
            log.flush()

        end = do_work(launch, Host(project, scratch, write, is_asked_to_stop))
    with open(os.path.join(folder, "end.new"), "w", encoding="utf-8") as file:
        json.dump(end, file)
    os.replace(os.path.join(folder, "end.new"), os.path.join(folder, "end.json"))


if __name__ == "__main__":
    main(sys.argv[1])
