"""Keeps a task's secrets out of its log, its errors and its result. lib/model/hiding.ts follows the same rules."""

from __future__ import annotations

import json
import re

# Anything shorter would be found in ordinary text all the time.
SHORTEST = 4
SHORTEST_LINE = 16
# With fewer letters and digits than this, a text is hidden only as it is written.
FEWEST_PLAIN = 6
# What quoting for a URL, a shell, JSON, HTML or Python's repr can make of one other character, and how many of them.
ESCAPED = r"(?:%[0-9A-Fa-f]{2}|\\(?:x[0-9A-Fa-f]{2}|u[0-9A-Fa-f]{4}|[0-7]{3}|[nrt])|&#?\w{2,6};|[^A-Za-z0-9\n])"
MOST_ESCAPES = 6
LONGEST_ESCAPE = 9


def _sensitive_parts(value: str) -> list[str]:
    """The value, each long line of it, and the passwords in it: in a URL, as `password=…`, or as a field of JSON."""
    parts = [value.strip(), *re.findall(r"://[^/\s:@]*:([^/\s]+)@", value)]
    parts += re.findall(r"(?:password|pwd|secret|token|key)\s*=\s*['\"{]?([^\s;&'\"}]+)", value, re.IGNORECASE)
    parts += [line.strip() for line in value.splitlines() if len(line.strip()) >= SHORTEST_LINE]
    for name, quoted in re.findall(r'"([^"\\]*)"\s*:\s*("(?:[^"\\\n]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*")', value):
        if re.search("secret|pass|token|key", name, re.IGNORECASE):
            parts += _sensitive_parts(str(json.loads(quoted, strict=False)))
    return parts


def _patterns(text: str) -> list[str]:
    """For the text itself and, since quoting leaves letters and digits alone, for those with anything between them."""
    if (text.isascii() and text.isalnum()) or len(re.findall("[A-Za-z0-9]", text)) < FEWEST_PLAIN:
        return [re.escape(text)]
    loose = re.sub("[^A-Za-z0-9]+", lambda run: f"{ESCAPED}{{1,{MOST_ESCAPES * len(run[0])}}}?", text)
    return [re.escape(text), loose]


class Hider:
    def __init__(self, secrets: dict[str, str]) -> None:
        variables: dict[str, str] = {}
        for variable, value in secrets.items():
            from urllib.parse import unquote

            forms = [form for part in _sensitive_parts(value) for form in (part, unquote(part))]
            variables.update({form: variable for form in forms if len(form) >= SHORTEST})
        texts = sorted(variables, key=len, reverse=True)
        self._patterns = [(re.compile(each), variables[text]) for text in texts for each in _patterns(text)]
        self.longest = len(texts[0]) * LONGEST_ESCAPE if texts else 0

    def hide(self, text: str) -> str:
        for pattern, _ in self._patterns:
            text = pattern.sub("[secret]", text)
        return text

    def hide_within(self, value: object) -> object:
        if isinstance(value, dict):
            return {key: self.hide_within(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self.hide_within(each) for each in value]
        return self.hide(value) if isinstance(value, str) else value

    def variable_in(self, text: str) -> str | None:
        """The variable whose secret the text holds."""
        return next((variable for pattern, variable in self._patterns if pattern.search(text)), None)
