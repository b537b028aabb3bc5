"""Keeps a task's secrets out of its log, its errors and its result. lib/model/hiding.ts follows the same rules."""

from __future__ import annotations

import json
import re

# Anything shorter would be found in ordinary text all the time.
SHORTEST = 4
SHORTEST_LINE = 16


def _sensitive_parts(value: str) -> list[str]:
    """The value, each long line of it, a password in a URL, and the fields of its JSON that are named like secrets."""
    parts = [value.strip(), *re.findall(r"://[^/\s:@]*:([^/\s]+)@", value)]
    parts += [line.strip() for line in value.splitlines() if len(line.strip()) >= SHORTEST_LINE]
    for name, quoted in re.findall(r'"([^"\\]*)"\s*:\s*("(?:[^"\\\n]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*")', value):
        if re.search("secret|pass|token|key", name, re.IGNORECASE):
            parts += _sensitive_parts(str(json.loads(quoted, strict=False)))
    return parts


class Hider:
    def __init__(self, secrets: dict[str, str]) -> None:
        self._variables: dict[str, str] = {}
        for variable, value in secrets.items():
            from urllib.parse import quote, unquote

            for part in _sensitive_parts(value):
                for form in (part, quote(part, safe=""), unquote(part), json.dumps(part)[1:-1]):
                    if len(form) >= SHORTEST:
                        self._variables[form] = variable
        self._forms = sorted(self._variables, key=len, reverse=True)
        self.longest = len(self._forms[0]) if self._forms else 0

    def hide(self, text: str) -> str:
        for form in self._forms:
            text = text.replace(form, "[secret]")
        return text

    def hide_within(self, value: object) -> object:
        if isinstance(value, dict):
            return {key: self.hide_within(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self.hide_within(each) for each in value]
        return self.hide(value) if isinstance(value, str) else value

    def variable_in(self, text: str) -> str | None:
        """The variable whose secret the text holds."""
        return next((self._variables[form] for form in self._forms if form in text), None)
