"""Signed requests to AWS, since the image has no SDK. A Fargate task's command is this file, which fetches the rest."""

from __future__ import annotations

import hashlib
import hmac
import json
import os
import sys
import time
import urllib.error
import urllib.request
import zipfile
from io import BytesIO

TRIES = 8


def _credentials() -> tuple[str, str, str]:
    """Fetched for each request, since a long job outlives them."""
    path = os.environ.get("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")
    url = f"http://169.254.170.2{path}" if path else os.environ.get("AWS_CONTAINER_CREDENTIALS_FULL_URI")
    if not url:
        env = os.environ
        return env["AWS_ACCESS_KEY_ID"], env["AWS_SECRET_ACCESS_KEY"], env.get("AWS_SESSION_TOKEN", "")
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=10) as reply:
        found = json.load(reply)
    return str(found["AccessKeyId"]), str(found["SecretAccessKey"]), str(found["Token"])


def _send(service: str, path: str, body: bytes | None, given: dict[str, str]) -> bytes:
    region = os.environ["AWS_REGION"]
    suffix = ".cn" if region.startswith("cn-") else ""
    origin = os.environ.get("AWS_ENDPOINT_URL") or f"https://{service}.{region}.amazonaws.com{suffix}"
    key_id, secret, token = _credentials()
    now, digest = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()), hashlib.sha256(body or b"").hexdigest()
    own = {"host": origin.split("/")[2], "x-amz-date": now, "x-amz-content-sha256": digest}
    headers = dict(sorted({**given, **own, **({"x-amz-security-token": token} if token else {})}.items()))
    names, lines = ";".join(headers), "".join(f"{name}:{value}\n" for name, value in headers.items())
    canonical = "\n".join(["POST" if body else "GET", path, "", lines, names, digest])
    scope = f"{now[:8]}/{region}/{service}/aws4_request"
    signed = "\n".join(["AWS4-HMAC-SHA256", now, scope, hashlib.sha256(canonical.encode()).hexdigest()])
    key = f"AWS4{secret}".encode()
    for part in (*scope.split("/"), signed):
        key = hmac.digest(key, part.encode(), "sha256")
    headers["authorization"] = (
        f"AWS4-HMAC-SHA256 Credential={key_id}/{scope}, SignedHeaders={names}, Signature={key.hex()}"
    )
    with urllib.request.urlopen(urllib.request.Request(origin + path, body, headers), timeout=30) as reply:
        return bytes(reply.read())


def request(service: str, path: str, body: bytes | None = None, headers: dict[str, str] | None = None) -> bytes:
    """Every request of the launcher is safe to repeat. A refusal is raised with what AWS said."""
    for tries in range(1, TRIES + 1):
        try:
            return _send(service, path, body, headers or {})
        except urllib.error.HTTPError as error:
            said = error.read().decode(errors="replace")
            if tries == TRIES or (error.code < 500 and "Throttl" not in said and "Exceeded" not in said):
                raise OSError(f"{service} answered {error.code}: {said}") from None
        except OSError:
            if tries == TRIES:
                raise
        time.sleep(0.1 * 2**tries)
    raise AssertionError


def unpack(key: str, folder: str) -> None:
    """Unpacks one of the stack's assets."""
    with zipfile.ZipFile(BytesIO(request("s3", f"/{os.environ['RELATCH_ASSETS']}/{key}"))) as archive:
        for member in archive.infolist():
            os.chmod(archive.extract(member, folder), member.external_attr >> 16 & 0o777 | 0o600)


if __name__ == "__main__":
    import tempfile

    home = tempfile.mkdtemp()
    unpack(os.environ["RELATCH_LAUNCHER"], home)
    os.execv(sys.executable, [sys.executable, os.path.join(home, "cloud.py")])
