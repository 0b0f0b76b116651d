"""Serves the page on loopback, from a thread of its own."""

import asyncio
import secrets
import socket
import threading
import time
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Self

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter, ValidationError

from testbed.errors import InputError
from testbed.scenario.model import Scenario
from testbed.summary.run import Summary
from testbed.views.live.guard import guard
from testbed.views.live.steering import Steering
from testbed.views.page.digest import Digest
from testbed.views.page.html import STATIC, plotly_script, served_page
from testbed.views.page.questions import QUESTIONS
from testbed.views.page.report import final_state

_REPORTS_LATE_S = 2  # nodes send their records in batches
_SAVE_WAIT_S = 0.5
_WATCHED_WITHIN_S = 15  # a page that asked this lately is open, and will ask again


class _Pace(BaseModel, extra="forbid", strict=True):
    pace: Annotated[FiniteFloat, Field(gt=0)] | None
    is_paused: bool


class _Times(BaseModel):
    at_s: FiniteFloat | None = None


class Server:
    """Making one takes the port; entering it starts serving. Without `steering`, call `finish` first."""

    def __init__(self, folder: Path, scenario: Scenario, port: int, steering: Steering | None = None) -> None:
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise InputError(f"cannot listen on port {port}: {error.strerror}") from error
        self._token = secrets.token_hex(24)
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}/?token={self._token}"
        self._digest = Digest(folder, scenario)
        self._steering = steering
        self._summary: Summary | None = None
        self._asked_s: float | None = None
        self._has_told_end = False
        self._has_shown_end = threading.Event()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self) -> Self:
        app = web.Application(middlewares=[guard(self._token), _explain_errors])
        app.add_routes(
            [
                web.get("/", self._page),
                web.get("/plotly.js", _plotly),
                web.static("/static", STATIC),
                web.get("/api/state", self._state),
                *(web.get(f"/api/{name}", partial(self._answer, name)) for name in QUESTIONS),
                web.get("/api/console", self._console),
                web.post("/api/pace", self._pace),
                web.post("/api/inject", self._inject),
            ]
        )
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        self._loop.run_until_complete(self._runner.setup())
        self._loop.run_until_complete(web.SockSite(self._runner, self._socket).start())
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._steering:
            self._steering.end()
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def finish(self, summary: Summary) -> None:
        self._summary = summary
        if self._steering:
            self._steering.end()

    def let_page_see_end(self) -> None:
        if self._asked_s is not None and time.monotonic() - self._asked_s < _WATCHED_WITHIN_S:
            self._has_shown_end.wait(_WATCHED_WITHIN_S)

    async def _page(self, _: web.Request) -> web.Response:
        page = served_page(self._digest.folder.resolve().name, self._token, self._digest.scenario)
        return web.Response(text=page, content_type="text/html")

    async def _state(self, request: web.Request) -> web.Response:
        at_s = _Times.model_validate(dict(request.query)).at_s
        self._asked_s = time.monotonic()
        if self._steering and self._summary is None:
            if self._steering.phase == "starting":
                raise web.HTTPServiceUnavailable(
                    text="building and starting"
                )  # the folder may be an old run's
            await asyncio.wait([asyncio.wrap_future(self._steering.save_rows())], timeout=_SAVE_WAIT_S)
        if steering := self._steering:
            self._digest.scenario = steering.scenario
        if self._summary:
            state = final_state(self._digest, self._summary, at_s)
            self._has_told_end = True
            return web.json_response(state)
        assert steering
        now_s = steering.saved_s
        self._digest.catch_up()
        state = self._digest.state(now_s, _REPORTS_LATE_S, at_s)
        state["run"] = {
            "phase": steering.phase,
            "pace": steering.pace,
            "is_paused": steering.is_paused,
            "now_s": now_s - (self._digest.origin_s or 0),
        }
        return web.json_response(state)

    async def _answer(self, question: str, request: web.Request) -> web.Response:
        return web.json_response(QUESTIONS[question](self._digest, request.query))

    async def _console(self, request: web.Request) -> web.Response:
        if self._has_told_end:
            self._has_shown_end.set()  # the console is the last thing that a refresh asks for
        return web.json_response(self._digest.console(request.query.get("node", "")))

    async def _pace(self, request: web.Request) -> web.Response:
        asked = _Pace.model_validate_json(await request.read())
        self._running().steer(asked.pace, asked.is_paused)
        return web.json_response(asked.model_dump())

    async def _inject(self, request: web.Request) -> web.Response:
        event = TypeAdapter(dict[str, Any]).validate_json(await request.read())
        # Shielded, because the run answers even if the page has gone.
        return web.json_response(await asyncio.shield(asyncio.wrap_future(self._running().inject(event))))

    def _running(self) -> Steering:
        if self._steering is None or self._summary is not None:
            raise InputError("the run has ended")
        return self._steering


async def _plotly(_: web.Request) -> web.FileResponse:
    return web.FileResponse(plotly_script())


@web.middleware
async def _explain_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except InputError as error:
        raise web.HTTPBadRequest(text=str(error)) from error
    except ValidationError as error:
        causes = (f"{'.'.join(map(str, cause['loc'])) or 'body'}: {cause['msg']}" for cause in error.errors())
        raise web.HTTPBadRequest(text="; ".join(causes)) from error
    except OSError as error:
        raise web.HTTPServiceUnavailable(text="waiting for the tables") from error
