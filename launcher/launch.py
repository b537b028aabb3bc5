"""What Relatch asks of the launcher, and how the launcher answers. lib/model/format/launch.ts is the other side."""

from __future__ import annotations

Fields = dict[str, object]


class Ended(Exception):
    """The work is over, and has not succeeded. `end` is what Relatch is told."""

    def __init__(self, name: str, message: str, state: str = "failed", **more: object) -> None:
        super().__init__(message)
        self.end: Fields = {"state": state, "error": {"name": name, "message": message}, **more}


def fields(value: object) -> Fields:
    if not isinstance(value, dict):
        raise TypeError(f"Expected an object, and got {type(value).__name__}.")
    return {str(key): each for key, each in value.items()}


def items(value: object) -> list[object]:
    if not isinstance(value, list):
        raise TypeError(f"Expected a list, and got {type(value).__name__}.")
    return list(value)


def texts(value: object) -> dict[str, str]:
    return {key: str(each) for key, each in fields(value).items()}


class Launch:
    """One attempt of a task."""

    def __init__(self, given: object) -> None:
        self.given = fields(given)
        self.key = str(self.given["key"])
        self.kind = str(self.given["kind"])
        self.timeout_seconds = int(str(self.given["timeoutSeconds"]))
        self.environment = texts(self.given.get("environment", {}))
        self.secret_variables = list(fields(self.given.get("secrets", {})))

    def text(self, name: str) -> str:
        return str(self.given[name])

    def words(self, name: str) -> list[str]:
        return [str(word) for word in items(self.given.get(name, []))]
