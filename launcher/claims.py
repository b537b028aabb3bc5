"""The launcher's items in Relatch's table, as lib/store/code-claims.ts and parts.ts read and write them."""

from __future__ import annotations

import base64
import gzip
import json
import os
import time
import uuid

import aws
from launch import Fields, fields

FORMAT_VERSION = 3
INLINE_BYTES = 32 * 1024
PART_LENGTH = 300_000


def now() -> int:
    return int(time.time() * 1000)


class Claims:
    def __init__(self, key: str) -> None:
        self._partition = f"code#{key}"
        self._rev = str(uuid.uuid4())

    def _call(self, action: str, request: Fields) -> Fields:
        headers = {"content-type": "application/x-amz-json-1.0", "x-amz-target": f"DynamoDB_20120810.{action}"}
        body = json.dumps({"TableName": os.environ["RELATCH_TABLE"], **request}).encode()
        return fields(json.loads(aws.request("dynamodb", "/", body, headers)))

    def _key(self, name: str) -> Fields:
        return {"pk": {"S": self._partition}, "sk": {"S": name}}

    def get(self, name: str) -> Fields | None:
        item = self._call("GetItem", {"Key": self._key(name), "ConsistentRead": True}).get("Item")
        return fields(json.loads(str(fields(fields(item)["data"])["S"]))) if item else None

    def put(self, name: str, record: Fields) -> bool:
        """False if the item is another's. A write that is repeated after a lost reply finds its own revision."""
        rev = {"S": self._rev}
        item = {**self._key(name), "version": {"N": str(FORMAT_VERSION)}, "rev": rev, "data": {"S": json.dumps(record)}}
        condition = "attribute_not_exists(pk) OR rev = :mine"
        try:
            self._call(
                "PutItem", {"Item": item, "ConditionExpression": condition, "ExpressionAttributeValues": {":mine": rev}}
            )
        except OSError as error:
            if "ConditionalCheckFailed" not in str(error):
                raise
            return False
        return True

    def get_parts(self, name: str, count: int) -> object:
        text = "".join(str(fields(self.get(f"{name}#{index}"))["text"]) for index in range(count))
        return json.loads(gzip.decompress(base64.b64decode(text)))

    def end(self, claim: Fields, end: Fields) -> None:
        """An end too large for the claim goes in parts beside it."""
        data = json.dumps(end).encode()
        stored: Fields = {"end": end}
        if len(data) > INLINE_BYTES:
            text = base64.b64encode(gzip.compress(data, mtime=0)).decode()
            starts = range(0, len(text), PART_LENGTH)
            for index, at in enumerate(starts):
                self.put(f"end#{index}", {"text": text[at : at + PART_LENGTH]})
            stored = {"endParts": len(starts)}
        self.put("claim", {**{name: claim[name] for name in claim if name != "runsUntil"}, **stored, "endedAt": now()})
