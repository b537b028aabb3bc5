"""Calls the user's function, in the Python that has its requirements: call.py ASKED ANSWER.

It imports none of the launcher's other files, whose names may be those of the user's own. What it needs of the standard
library it imports before the project is on the path, except for what is slow to load and seldom needed.
"""

from __future__ import annotations

import importlib
import json
import math
import os
import signal
import sys
from collections.abc import Callable, Iterable, Mapping
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import CoroutineType, FunctionType, ModuleType

LARGEST_EXACT = 2**53 - 1
LINGERING_SECONDS = 3


class Refused(Exception):
    """A failure that is not one of the code's own exceptions."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__(message)
        self.name = name


class Context(dict[str, object]):
    """Both `context.ds` and `context["ds"]` work."""

    def __getattr__(self, name: str) -> object:
        if name not in self:
            raise AttributeError(f"The context has no {name}. It has {', '.join(self)}.")
        return self[name]


def load(entry: str) -> ModuleType:
    """A file in a package is imported as part of it, so that its relative imports work."""
    folder, names = os.path.dirname(os.path.abspath(entry)), [os.path.basename(entry)[: -len(".py")]]
    beside = folder
    while os.path.isfile(os.path.join(folder, "__init__.py")):
        folder, package = os.path.split(folder)
        names.insert(0, package)
    sys.path[:1] = dict.fromkeys([folder, os.getcwd()])
    if len(names) > 1 and all(name.isidentifier() for name in names):
        return importlib.import_module(".".join(names))
    sys.path.insert(0, beside)
    module = ModuleType(names[-1])
    module.__file__ = os.path.abspath(entry)
    loader = SourceFileLoader(module.__name__, module.__file__)
    module.__spec__ = ModuleSpec(module.__name__, loader, origin=module.__file__)
    sys.modules.setdefault(module.__name__, module)
    loader.exec_module(module)
    return module


def find(module: ModuleType, name: str, entry: str) -> Callable[..., object]:
    function: object = getattr(module, name, None)
    if callable(function):
        return function
    own = [
        key
        for key, each in vars(module).items()
        if isinstance(each, FunctionType) and each.__module__ == module.__name__
    ]
    raise Refused("FunctionNotFound", f"{entry} has no function {name}. It has: {', '.join(own) or 'none'}.")


def show_info_logs() -> None:
    """As under Airflow. It adds no handler, which would make the code's own `basicConfig` do nothing."""
    if "logging" not in sys.modules:
        return
    import logging

    if not logging.root.handlers and logging.lastResort:
        logging.root.setLevel(logging.INFO)
        logging.lastResort.setLevel(logging.INFO)


def name_threads_if_they_linger() -> None:
    """Python ends only when its threads have, and they may still be doing the task's work."""
    import threading

    def name_them() -> None:
        names = [each.name for each in threading.enumerate() if not each.daemon and each is not threading.main_thread()]
        if names:
            print(
                f"The function has returned. The task ends when these threads do: {', '.join(names)}", file=sys.stderr
            )

    timer = threading.Timer(LINGERING_SECONDS, name_them)
    timer.daemon = True
    timer.start()


def context_of(given: dict[str, object]) -> Context:
    from datetime import datetime

    context = Context(given)
    for name in ("logical_date", "data_interval_start", "data_interval_end"):
        context[name] = datetime.fromisoformat(str(given[name]).replace("Z", "+00:00"))
    return context


def arguments_for(function: Callable[..., object], name: str, given: dict[str, object], context: object) -> Context:
    arguments = Context(given)
    # Loading `inspect` takes longer than all the rest of a call that has no arguments.
    is_plain = isinstance(function, FunctionType) and not hasattr(function, "__wrapped__")
    code = function.__code__ if is_plain else None
    if code and not given and code.co_argcount + code.co_kwonlyargcount == 0 and "context" not in code.co_varnames:
        return arguments
    import inspect

    signature = inspect.signature(function)
    if "context" in signature.parameters and isinstance(context, dict):
        is_spread = signature.parameters["context"].kind is inspect.Parameter.VAR_KEYWORD
        arguments = Context({**(context_of(context) if is_spread else {"context": context_of(context)}), **given})
    try:
        # A decorator may supply some of the arguments, so only the outermost function can refuse them.
        inspect.signature(function, follow_wrapped=False).bind(**arguments)
    except TypeError as error:
        message = f"{name}{signature} cannot be called with the task's input ({', '.join(given) or 'none'}): {error}."
        raise Refused("WrongArguments", message) from None
    return arguments


def as_json(value: object, path: str) -> object:
    if isinstance(value, int) and abs(value) > LARGEST_EXACT:
        return str(value)
    if isinstance(value, float) and not math.isfinite(value):
        raise Refused("ResultNotJson", f"{path} is {value}, which JSON cannot hold. Return None in its place.")
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, Mapping):
        plain = {key_as_json(key, path): as_json(each, f"{path}[{key!r}]") for key, each in value.items()}
        if len(plain) < len(value):
            raise Refused("ResultNotJson", f"{path} has keys that are the same as text, such as 1 and '1'.")
        return plain
    if isinstance(value, (list, tuple)):
        return [as_json(each, f"{path}[{index}]") for index, each in enumerate(value)]
    return as_json(simpler(value, path), path)


def key_as_json(key: object, path: str) -> str:
    plain = as_json(key, f"A key of {path}")
    return plain if isinstance(plain, str) else json.dumps(plain)


def simpler(value: object, path: str) -> object:
    import dataclasses
    import datetime
    import decimal
    import enum
    import uuid
    from collections.abc import Iterator, MappingView

    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, decimal.Decimal):
        return format(value, "f")
    if isinstance(value, (uuid.UUID, os.PathLike)):
        return str(value)
    if isinstance(value, enum.Enum):
        return value.value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=lambda each: (type(each).__name__, each if isinstance(each, int) else str(each)))
    if isinstance(value, (Iterator, MappingView, range)) and isinstance(value, Iterable):
        return list(value)
    # Pydantic's models, and NumPy's numbers and arrays.
    for method in ("model_dump", "tolist"):
        if hasattr(value, method) and not isinstance(value, type):
            return getattr(value, method)()
    message = f"{path} is a {type(value).__name__}, which JSON cannot hold. Return plain data in its place."
    raise Refused("ResultNotJson", message)


def failure(error: BaseException) -> dict[str, object]:
    import traceback

    if isinstance(error, Refused):
        return {"name": error.name, "message": str(error)}
    # By name, so that a class of the user's own will do, and Airflow need not be installed.
    kinds = [each.__name__ for each in type(error).__mro__]
    if "AirflowSkipException" in kinds:
        message = f"The code raised {type(error).__name__}: {error}".strip(": ")[:200_000]
        return {"name": type(error).__name__, "message": message, "verdict": "skip"}
    frames = error.__traceback__
    while frames and (frames.tb_frame.f_code.co_filename == __file__ or "importlib" in repr(frames.tb_frame)):
        frames = frames.tb_next
    trace = "".join(traceback.format_exception(type(error), error, frames)).replace(os.getcwd() + os.sep, "")
    print(trace, end="", file=sys.stderr)
    if isinstance(error, MemoryError):
        return {"name": "OutOfMemory", "message": f"Python ran out of memory. Give the task more memoryGb.\n{trace}"}
    final = {"unrepeatable": "An AirflowFailException is not retried."} if "AirflowFailException" in kinds else {}
    return {"name": type(error).__name__, "message": f"{error}\n{trace}".strip()[:200_000], **final}


def answer(asked: dict[str, object]) -> dict[str, object]:
    entry, name, given = str(asked["entry"]), str(asked["function"]), asked.get("input")
    try:
        function = find(load(entry), name, entry)
        show_info_logs()
    except BaseException as error:
        return failure(error)
    try:
        result = function(**arguments_for(function, name, given if isinstance(given, dict) else {}, asked["context"]))
        if isinstance(result, CoroutineType):
            import asyncio

            result = asyncio.run(result)
    except SystemExit as error:
        return failure(error) if error.code else {"output": {}}
    except BaseException as error:
        return failure(error)
    try:
        plain = as_json(result, "result")
    except RecursionError:
        message = "The result holds itself, or is nested too deeply."
        return {"name": "ResultNotJson", "message": message, "hasReturned": True}
    except Exception as error:
        # A generator does its work only now, so what it raises is an ordinary failure.
        return {**failure(error), "hasReturned": isinstance(error, Refused)}
    return {"output": plain if isinstance(plain, dict) else {} if plain is None else {"result": plain}}


def main(asked_path: str, answer_path: str) -> None:
    # So that a cancel runs the code's `finally` blocks.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with open(asked_path, encoding="utf-8") as file:
        asked = json.load(file)
    # A function that reads its command line must not find the launcher's there.
    sys.argv[:] = [asked["entry"]]
    caller = os.getpid()
    said = answer(asked)
    if os.getpid() != caller:
        return
    with open(f"{answer_path}.new", "w", encoding="utf-8", errors="replace") as file:
        json.dump(said, file, ensure_ascii=False, separators=(",", ":"))
    os.replace(f"{answer_path}.new", answer_path)
    if "output" not in said:
        # No thread may hold up a failure.
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(1)
    if "threading" in sys.modules:
        name_threads_if_they_linger()


if __name__ == "__main__":
    main(*sys.argv[1:])
