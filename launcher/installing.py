"""Installs a project's requirements.

This is a step of its own, since uv exits with 1 both for a bad requirement and for code that raises.
"""

from __future__ import annotations

import os
import re
import sys

from launch import Ended
from processes import Supervisor

UV = "uv==0.12.21"


def _text_of(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return file.read()


def requirements_file(project: str, entry: str | None) -> str | None:
    """lib/constructs/python-packages.ts picks the same file."""
    if entry and re.search(r"^# /// script\s*$", _text_of(os.path.join(project, entry)), re.MULTILINE):
        return entry
    pyproject = _text_of(os.path.join(project, "pyproject.toml"))
    has_list = os.path.isfile(os.path.join(project, "requirements.txt"))
    if re.search(r"^\[project\]", pyproject, re.M) and (not has_list or re.search(r"^dependencies\b", pyproject, re.M)):
        return "pyproject.toml"
    return "requirements.txt" if has_list else None


def find_program(supervisor: Supervisor, name: str) -> str | None:
    candidates = (os.path.join(folder, name) for folder in os.get_exec_path(supervisor.environment))
    return next((path for path in candidates if os.path.isfile(path) and os.access(path, os.X_OK)), None)


def install(supervisor: Supervisor, project: str, entry: str | None, scratch: str, may_fetch_uv: bool) -> str:
    """Gives the Python that has the requirements, and puts its folder first on the PATH of what runs next."""
    file = requirements_file(project, entry)
    if not file:
        return sys.executable

    def step(*command: str) -> None:
        if (finished := supervisor.run(list(command), project)).code != 0:
            message = f"The requirements in {file} could not be installed, so the code did not begin."
            raise Ended("InstallFailed", f"{message} {finished.ending()}")

    uv = find_program(supervisor, "uv")
    if not uv and not may_fetch_uv:
        message = f"The requirements in {file} are installed with uv, which is not on the PATH."
        raise Ended("ProgramMissing", f"{message} Install it: https://docs.astral.sh/uv/")
    if not uv:
        step(sys.executable, "-m", "pip", "install", "--quiet", "--target", os.path.join(scratch, "uv"), UV)
        uv = os.path.join(scratch, "uv", "bin", "uv")

    venv = os.path.join(scratch, "venv")
    python = os.path.join(venv, "bin", "python")
    supervisor.environment.update(VIRTUAL_ENV=venv, UV_PROJECT_ENVIRONMENT=venv)
    if file == "pyproject.toml":
        # Unlike --frozen, --locked refuses a lock that is out of date.
        step(uv, "sync", "--no-dev", *(["--locked"] if os.path.isfile(os.path.join(project, "uv.lock")) else []))
    else:
        wanted = re.search(r"""^# requires-python\s*=\s*["']([^"']+)""", _text_of(os.path.join(project, file)), re.M)
        step(uv, "venv", "--quiet", "--no-project", "--python", wanted[1] if wanted else sys.executable, venv)
        step(uv, "pip", "install", "--python", python, "-r", file)
    supervisor.environment["PATH"] = os.pathsep.join([os.path.dirname(python), supervisor.environment.get("PATH", "")])
    return python
