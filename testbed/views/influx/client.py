"""Writes lines to an InfluxDB of version 1, 2 or 3, and asks what it holds."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import httpx

from testbed.errors import InputError, RunError

_DATABASE = "testbed"
_TOKEN_VARIABLE = "INFLUX_TOKEN"  # as for InfluxDB's own command
_LINES_PER_REQUEST = 5_000  # InfluxDB's advice
_TIMEOUT_S = 10
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_DENIED = (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN)
_BUSY = (
    httpx.codes.TOO_MANY_REQUESTS,
    httpx.codes.BAD_GATEWAY,
    httpx.codes.SERVICE_UNAVAILABLE,
    httpx.codes.GATEWAY_TIMEOUT,
)


class InfluxError(RunError):
    """InfluxDB did not take the points."""


class Outage(InfluxError):
    """It may take them later."""


@dataclass(frozen=True)
class Answer:
    rows: list[dict[str, Any]]
    version: str


class Client:
    def __init__(self, address: str) -> None:
        """`address` is http[s]://[USER:PASSWORD@]HOST:PORT, perhaps with ?db=NAME or ?org=ORG&bucket=NAME."""
        url = _parse(address)
        self.shown = str(url.copy_with(userinfo=b"", query=None, fragment=None))  # without any password
        self.policy = url.params.get("rp")
        self._database = url.params.get("bucket") or url.params.get("db") or _DATABASE
        given = url.params.remove("precision")  # ours is the default, nanoseconds
        self._parameters = given.set("db", self._database)
        self._write_path, self._write_parameters = "/write", self._parameters
        if any(key in given for key in ("bucket", "org", "orgID")):
            self._write_path = "/api/v2/write"
            self._write_parameters = given.remove("db").set("bucket", self._database)
        token = f"{url.username}:{url.password}" if url.userinfo else _read_token()
        user, is_password, password = token.partition(":")
        self._secrets = [secret for secret in (password if is_password else token, given.get("p")) if secret]
        self._http = httpx.Client(
            base_url=re.sub(r"(/api/v2)?(/write)?/*$", "", self.shown),
            auth=(user, password) if is_password else None,
            headers={"Authorization": f"Token {token}"} if token and not is_password else None,
            timeout=_TIMEOUT_S,
            trust_env=url.host not in _LOOPBACK,  # a proxy has another loopback
        )

    def check_access(self) -> None:
        """Writes no point. Raises InputError if the credentials are wrong, and passes over an outage."""
        try:
            answer = self._post_lines("")
        except Outage:
            return
        if answer.status_code in _DENIED:
            raise InputError(self._refusal(answer))

    def write(self, lines: Sequence[str]) -> None:
        for first in range(0, len(lines), _LINES_PER_REQUEST):
            body = "\n".join(lines[first : first + _LINES_PER_REQUEST])
            answer = self._post_lines(body)
            if answer.status_code == httpx.codes.NOT_FOUND and self._create_database():
                answer = self._post_lines(body)
            if answer.status_code != httpx.codes.NO_CONTENT:
                raise InfluxError(self._refusal(answer))

    def query(self, statement: str) -> Answer | None:
        """None if InfluxDB will not say, as to a token that may only write. Times are in nanoseconds."""
        parameters = self._parameters.merge({"q": statement, "epoch": "ns"})
        answer = self._send("GET", "/query", parameters)
        if _error_in(answer).startswith("database not found") and self._create_database():
            answer = self._send("GET", "/query", parameters)
        if _error_in(answer):
            return None
        rows = [
            dict(zip(series["columns"], values, strict=True))
            for result in answer.json()["results"]
            for series in result.get("series", [])
            for values in series.get("values", [])
        ]
        return Answer(rows, answer.headers.get("X-Influxdb-Version", "").removeprefix("v"))

    def close(self) -> None:
        self._http.close()

    def _post_lines(self, body: str) -> httpx.Response:
        return self._send("POST", self._write_path, self._write_parameters, body)

    def _create_database(self) -> bool:
        quoted = self._database.replace("\\", "\\\\").replace('"', '\\"')
        parameters = self._parameters.set("q", f'CREATE DATABASE "{quoted}"')
        return not _error_in(self._send("POST", "/query", parameters))

    def _send(self, method: str, path: str, parameters: httpx.QueryParams, body: str = "") -> httpx.Response:
        try:
            answer = self._http.request(method, path, params=parameters, content=body)
        except httpx.HTTPError as error:
            raise Outage(f"InfluxDB at {self.shown} does not answer: {self._hide(str(error))}") from None
        if answer.status_code in _BUSY:
            raise Outage(self._refusal(answer))
        return answer

    def _refusal(self, answer: httpx.Response) -> str:
        reason = f"{answer.status_code} {self._hide(answer.text).strip()[:300]!r}"
        hint = f". Set {_TOKEN_VARIABLE} to a token that may write" if answer.status_code in _DENIED else ""
        return f"InfluxDB at {self.shown} refused the points for {self._database!r}: {reason}{hint}"

    def _hide(self, text: str) -> str:
        """A server, or a proxy before it, may quote the request."""
        for secret in self._secrets:
            text = text.replace(secret, "...")
        return re.sub(r"\bBasic \S+", "Basic ...", text)


def _parse(address: str) -> httpx.URL:
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) >= 2**16:
        raise InputError("InfluxDB's address must be a URL such as http://127.0.0.1:8086?db=testbed")
    if "token" in url.params:
        raise InputError(f"other users can read a command line, so put the token in {_TOKEN_VARIABLE}")
    return url


def _read_token() -> str:
    token = os.environ.get(_TOKEN_VARIABLE, "").strip()
    if ":" not in token and not re.fullmatch("[!-~]*", token):
        raise InputError(f"{_TOKEN_VARIABLE} holds a space, a line break or a letter that no token has")
    return token


def _error_in(answer: httpx.Response) -> str:
    """A failed statement comes with the status 200."""
    try:
        return "".join(result.get("error", "") for result in answer.raise_for_status().json()["results"])
    except (httpx.HTTPStatusError, ValueError, KeyError, TypeError):
        return "not an answer to a query"
