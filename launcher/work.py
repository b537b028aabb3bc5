"""Does one attempt's work, of any kind, and gives its end. It is the same on Fargate, on Lambda and locally."""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Callable

from hiding import Hider
from installing import find_program, install
from launch import Ended, Fields, Launch, fields, items
from processes import Supervisor, Write, death

HERE = os.path.dirname(os.path.abspath(__file__))
DBT_PACKAGE_FILES = ("packages.yml", "dependencies.yml")
OUTPUT_BYTES = 4 * 1024 * 1024
# Relatch stops the work at its timeout. The launcher does so a little later, in case Relatch is down.
OVERTIME_SECONDS = 60
# Fargate kills a container two minutes after it has asked it to stop.
DBT_INTERRUPT_SECONDS = 100
HAS_RETURNED = "The function has returned, so its work is done, and it is not retried."


class Host:
    """The place where the work is done."""

    def __init__(self, project: str, scratch: str, write: Write, is_asked_to_stop: Callable[[], bool]) -> None:
        self.project = project
        """A copy that the work may change."""
        self.scratch = scratch
        self.write = write
        self.is_asked_to_stop = is_asked_to_stop
        self.environment = dict(os.environ)
        self.may_fetch_uv = False
        self.packages: str | None = None
        """Where the requirements are, if they were installed at synthesis."""
        self.seconds_left = float("inf")


def do_work(launch: Launch, host: Host) -> Fields:
    """Never raises."""
    hider = Hider({name: host.environment[name] for name in launch.secret_variables if name in host.environment})
    seconds = min(launch.timeout_seconds + OVERTIME_SECONDS, host.seconds_left)
    deadline = time.monotonic() + seconds

    def why_stop() -> Ended | None:
        if time.monotonic() > deadline:
            return Ended("CodeTimedOut", f"The code was not over after {round(seconds)} seconds.")
        return Ended("JobCancelled", "The code was cancelled.", "cancelled") if host.is_asked_to_stop() else None

    defaults = {"PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1", "NO_COLOR": "1"}
    environment = {**defaults, **host.environment, **launch.environment}
    supervisor = Supervisor(launch.key, environment, hider, host.write, why_stop)
    try:
        return {"state": "succeeded", "output": KINDS[launch.kind](launch, host, supervisor)}
    except Ended as ended:
        end = ended.end
    except Exception as error:
        end = Ended("CodeDied", f"The launcher could not run the code: {error!r}").end
    return {**end, **{name: hider.hide_within(end[name]) for name in ("error", "output") if name in end}}


def _require(supervisor: Supervisor, program: str, advice: str) -> str:
    found = find_program(supervisor, program)
    if not found:
        raise Ended("ProgramMissing", f"There is no {program} on the PATH. {advice}")
    return found


def _python(launch: Launch, host: Host, supervisor: Supervisor) -> Fields:
    if host.packages:
        python = sys.executable
        paths = [host.packages, *sys.path[1:]]
        supervisor.environment["PYTHONPATH"] = os.pathsep.join(path for path in paths if path != HERE)
    else:
        python = install(supervisor, host.project, launch.text("entry"), host.scratch, host.may_fetch_uv)
    asked, answer = (os.path.join(host.scratch, name) for name in ("call.json", "answer.json"))
    with open(asked, "w", encoding="utf-8") as file:
        json.dump(launch.given, file)
    code = supervisor.run([python, os.path.join(HERE, "call.py"), asked, answer], host.project).code
    if not os.path.exists(answer):
        died = death(code, "Python")
        silent = Ended("CodeDied", f"Python exited with code {code} before the function had returned.")
        raise died if code < 0 else silent
    if os.path.getsize(answer) > OUTPUT_BYTES + len('{"output":}'):
        message = f"The result is over the limit of {OUTPUT_BYTES} bytes. Pass data through a table or S3."
        raise Ended("ResultTooLarge", message, unrepeatable=HAS_RETURNED)
    with open(answer, encoding="utf-8") as file:
        text = file.read()
    said = fields(json.loads(text))
    if said.pop("hasReturned", False):
        said["unrepeatable"] = HAS_RETURNED
    if "output" not in said:
        raise Ended(str(said.pop("name")), str(said.pop("message")), "failed", **said)
    if variable := supervisor.hider.variable_in(text):
        message = f"The result holds the secret in {variable}, so it is not stored. Leave that out of the result."
        raise Ended("SecretInResult", message, unrepeatable=HAS_RETURNED)
    return fields(said["output"])


def _shell(launch: Launch, host: Host, supervisor: Supervisor) -> Fields:
    bash = _require(supervisor, "bash", "runShell needs it.")
    install(supervisor, host.project, None, host.scratch, host.may_fetch_uv)
    finished = supervisor.run([bash, "-e", "-o", "pipefail", "-c", launch.text("command")], host.project)
    output: Fields = {"exitCode": finished.code, "lastLine": finished.last_line}
    if finished.code != 0:
        raise death(finished.code, "The command", output=output)
    return output


def _dbt(launch: Launch, host: Host, supervisor: Supervisor) -> Fields:
    install(supervisor, host.project, None, host.scratch, host.may_fetch_uv)
    advice = "Give the project a requirements.txt that names your adapter, such as dbt-snowflake."
    dbt = _require(supervisor, "dbt", advice)
    # A folder of its own, so that no older run_results.json can pass for this run's.
    target = supervisor.environment["DBT_TARGET_PATH"] = os.path.join(host.scratch, "target")
    has_packages = any(os.path.isfile(os.path.join(host.project, name)) for name in DBT_PACKAGE_FILES)
    if has_packages and (deps := supervisor.run([dbt, "deps"], host.project)).code != 0:
        raise Ended("InstallFailed", f"dbt deps failed, so no model was begun. {deps.ending()}")
    # At SIGTERM dbt dies and leaves its queries running. At SIGINT it cancels them.
    finished = supervisor.run([dbt, *launch.words("args")], host.project, interrupt_seconds=DBT_INTERRUPT_SECONDS)
    output = _dbt_results(os.path.join(target, "run_results.json"))
    if finished.code > 0 and not output:
        raise Ended("CommandFailed", f"dbt exited with code {finished.code}. {finished.ending()}")
    if finished.code != 0:
        raise death(finished.code, "dbt", output=output)
    return output


def _dbt_results(path: str) -> Fields:
    """Without the compiled SQL, which is most of the file."""
    if not os.path.exists(path):
        return {}
    with open(path, encoding="utf-8") as file:
        nodes = map(fields, items(fields(json.load(file))["results"]))
    return {"results": [{name: node.get(name) for name in ("unique_id", "status", "message")} for node in nodes]}


def _container(launch: Launch, host: Host, supervisor: Supervisor) -> Fields:
    """Only locally. On Fargate the image is the task, and has no launcher in it."""
    docker = _require(supervisor, "docker", "runContainer needs Docker locally. --stand-ins pretends to run it.")
    if supervisor.run([docker, "info"], host.scratch, is_quiet=True).code != 0:
        raise Ended("ProgramMissing", "runContainer needs Docker locally, and Docker is not running. Start it.")
    name = f"relatch-{launch.key}"
    variables = [f"--env={each}" for each in (*launch.environment, *launch.secret_variables)]
    command = [docker, "run", "--rm", "--init", "--name", name, *variables, "--", launch.text("image")]
    try:
        code = supervisor.run([*command, *launch.words("command")], host.scratch).code
    except Ended:
        # The container is a child of Docker's engine, so it outlives the command that was killed.
        Supervisor(launch.key, supervisor.environment, supervisor.hider, lambda _: None, lambda: None).run(
            [docker, "rm", "--force", name], "/"
        )
        raise
    if code != 0:
        raise death(code, "The container", output={"exitCode": code})
    return {"exitCode": 0}


KINDS = {"python": _python, "shell": _shell, "dbt": _dbt, "container": _container}
