import asyncio
import dataclasses
import enum
import functools
import logging
import os
import resource
import signal
import subprocess
import sys
import threading
import time
import uuid
from datetime import date, datetime, timezone
from decimal import Decimal

from helpers import doubled


class Colour(enum.Enum):
    RED = "red"


@dataclasses.dataclass
class Order:
    day: date
    amount: Decimal


def main(number, context):
    print("größer ✓")
    print("on standard error", file=sys.stderr)
    with open("data.txt") as file:
        return {
            "doubled": doubled(number),
            "file": file.read().strip(),
            "day": context.ds,
            "at": context["logical_date"],
        }


def values():
    return {
        "order": Order(date(2026, 3, 1), Decimal("1.10")),
        "at": datetime(2026, 3, 1, 5, tzinfo=timezone.utc),
        "set": {10, 9},
        "big": 2**60,
        "id": uuid.UUID(int=0),
        "colour": Colour.RED,
        date(2026, 3, 2): (1, None),
    }


def nothing():
    pass


def generated():
    yield from range(3)


async def awaited():
    await asyncio.sleep(0)
    return "done"


def megabytes():
    return [f"{number:0100}" for number in range(40_000)]


def too_large():
    return "x" * 5_000_000


def raises():
    return {}["missing"]


def needs(day):
    pass


def not_json():
    return {"rows": [1, object()]}


def not_a_number():
    return float("nan")


def exits():
    os._exit(0)


def exits_with_2():
    sys.exit(2)


def exhausts():
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    return bytearray(2**31)


def is_killed():
    os.kill(os.getpid(), signal.SIGKILL)


def prints_secrets():
    token = os.environ["TOKEN"]
    for piece in (token[:5], token[5:], "\n"):
        print(piece, end="")
        time.sleep(0.05)
    print("x" * 15_995 + token)
    subprocess.run(["env"], check=True)
    raise ValueError(f"refused {token}")


def returns_secret():
    return {"token": os.environ["TOKEN"]}


def variables():
    return sorted(os.environ)


def spawns():
    children = [subprocess.Popen(["sleep", "600"], start_new_session=escapes) for escapes in (False, True)]
    stubborn = subprocess.Popen(["bash", "-c", "trap '' TERM; while :; do sleep 1; done"])
    print(os.getppid(), os.getpid(), stubborn.pid, *(child.pid for child in children))
    print("ready")
    try:
        time.sleep(600)
    finally:
        print("tidied")


def leaves_a_daemon():
    daemon = subprocess.run(["/bin/sh", "-c", "setsid sleep 600 >&- 2>&- & echo $!"], env={}, capture_output=True)
    return int(daemon.stdout)


def fails_beside_a_thread():
    threading.Thread(target=time.sleep, args=[600]).start()
    raise ValueError("at once")


def returns_before_a_thread():
    threading.Thread(target=time.sleep, args=[4], name="uploader").start()
    return 5


def with_connection(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function("connection", *args, **kwargs)

    return wrapper


@with_connection
def decorated(connection, context):
    logging.getLogger(__name__).info("informed")
    print("\r1/2\r2/2", end="\r\n")
    return [connection, context.ds]


def same_keys():
    return {1: "a", "1": "b"}


def spread(**context):
    return context["ds"]
