"""The launcher on AWS: a Fargate task's main program, and a Lambda function's handler.

Either may be started twice for one attempt. So it first stores the attempt's claim, and does nothing if that is taken.
"""

from __future__ import annotations

import base64
import json
import os
import shutil
import signal
import sys
import tempfile
import time
from typing import Protocol

import aws
from claims import Claims, now
from launch import Fields, Launch, fields, texts
from work import HERE, Host, do_work

STOP_CHECK_SECONDS = 5
# Before Lambda's timeout, the code needs time to end, and the launcher to store that.
LAMBDA_RESERVE_SECONDS = 20
CLOCK_MARGIN_MS = 30_000
FARGATE_STORING_SECONDS = 3600


class LambdaContext(Protocol):
    log_group_name: str
    log_stream_name: str

    def get_remaining_time_in_millis(self) -> int: ...


def _launch_of(claims: Claims, given: Fields) -> Launch:
    if "inputParts" not in given:
        return Launch(given)
    return Launch({**given, "input": claims.get_parts("input", int(str(given["inputParts"])))})


def _store_end(claims: Claims, claim: Fields, end: Fields, until: float) -> None:
    """An end that is never stored turns a success into a failure, so an outage is waited out while there is time."""
    while True:
        try:
            return claims.end(claim, end)
        except OSError:
            if time.monotonic() > until:
                raise
            time.sleep(2)


def _print(lines: list[str], mark: str = "") -> None:
    sys.stdout.buffer.write("".join(f"{mark}{line}\n" for line in lines).encode())
    sys.stdout.flush()


def on_fargate() -> None:
    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda received, _: signals.append(received))
    claims = Claims(os.environ["RELATCH_KEY"])
    launch = _launch_of(claims, fields(claims.get("launch")))
    scratch = tempfile.mkdtemp()
    project = os.path.join(scratch, "code", launch.text("projectName"))
    os.makedirs(project)
    if "RELATCH_PROJECT" in os.environ:
        aws.unpack(os.environ["RELATCH_PROJECT"], project)

    claim: Fields = {"claimedAt": now()}
    if signals or not claims.put("claim", claim):
        return
    host = Host(project, scratch, _print, lambda: bool(signals))
    host.may_fetch_uv = True
    end = do_work(launch, host)
    _store_end(claims, claim, end, time.monotonic() + FARGATE_STORING_SECONDS)
    sys.exit(0 if end["state"] == "succeeded" else 1)


def _secrets_in(claims: Claims, event: Fields) -> dict[str, str]:
    """See lib/store/code-secrets.ts."""
    if "share" not in event:
        return {}
    share, pad = (base64.b64decode(str(text)) for text in (event["share"], fields(claims.get("pad"))["pad"]))
    return texts(json.loads(bytes(a ^ b for a, b in zip(share, pad))))


def on_lambda(given: object, context: LambdaContext) -> None:
    event = fields(given)
    claims = Claims(str(event["key"]))
    launch, secrets = _launch_of(claims, event), _secrets_in(claims, event)
    left_ms = context.get_remaining_time_in_millis()
    deadline, next_check = time.monotonic() + left_ms / 1000, time.monotonic() + STOP_CHECK_SECONDS

    def is_asked_to_stop() -> bool:
        nonlocal next_check
        if time.monotonic() < next_check:
            return False
        next_check = time.monotonic() + STOP_CHECK_SECONDS
        try:
            return claims.get("stop") is not None
        except OSError:
            return False

    # Other invocations write to the same stream.
    mark = f"[{launch.key[:8]}] "
    log = {"group": context.log_group_name, "stream": context.log_stream_name, "mark": mark}
    claim: Fields = {"claimedAt": now(), "runsUntil": now() + left_ms + CLOCK_MARGIN_MS, "log": log}
    with tempfile.TemporaryDirectory() as scratch:
        project = shutil.copytree(
            os.path.join(HERE, "project"), os.path.join(scratch, "code", launch.text("projectName"))
        )
        if not claims.put("claim", claim):
            return
        host = Host(project, scratch, lambda lines: _print(lines, mark), is_asked_to_stop)
        host.environment.update(secrets)
        host.packages = os.path.join(HERE, "packages")
        host.seconds_left = deadline - time.monotonic() - LAMBDA_RESERVE_SECONDS
        _store_end(claims, claim, do_work(launch, host), deadline)


if __name__ == "__main__":
    on_fargate()
