"""Serves the page on loopback, from a thread of its own."""

import asyncio
import secrets
import socket
import threading
from collections.abc import Coroutine
from contextlib import suppress
from functools import partial
from typing import Annotated, Any, Self

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter, ValidationError

from testbed.errors import InputError
from testbed.views.live.form import form_layout
from testbed.views.live.guard import guard
from testbed.views.live.shown_runs import ShownRun
from testbed.views.live.tabs import Tabs
from testbed.views.page.html import STATIC, plotly_script, served_page
from testbed.views.page.questions import QUESTIONS

_SCRIPTS = [f"live/{name}.js" for name in ("requests", "console", "injection", "controls", "served")]
_LONGEST_WAIT_FOR_TABS_S = 15


class _Pace(BaseModel, extra="forbid", strict=True):
    """What is left out stays, so that one tab does not undo what another has set."""

    pace: Annotated[FiniteFloat, Field(gt=0)] | None = None
    is_paused: bool = False


class Server:
    """Making one takes the port; entering it starts serving."""

    def __init__(self, run: ShownRun, port: int) -> None:
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise InputError(f"cannot listen on port {port}: {error.strerror}") from error
        self._token = secrets.token_hex(24)
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}/?token={self._token}"
        self._run = run
        self._tabs = Tabs()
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
                web.get("/api/news", self._tabs.join),
                web.post("/api/pace", self._pace),
                web.post("/api/inject", self._inject),
            ]
        )
        app.on_shutdown.append(self._tabs.close)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        self._loop.run_until_complete(self._runner.setup())
        self._loop.run_until_complete(web.SockSite(self._runner, self._socket).start())
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._run.close()
        self._await(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def show_end(self) -> None:
        """Returns when each open tab has shown it. One that takes too long has been sent the figures."""
        with suppress(TimeoutError, OSError):  # a full disk may have left tables that do not open
            self._await(asyncio.wait_for(self._show_end(), _LONGEST_WAIT_FOR_TABS_S))

    def _await(self, work: Coroutine[Any, Any, None]) -> None:
        asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _show_end(self) -> None:
        if self._tabs:
            await self._tabs.tell({"final": await self._run.state()})
            await self._tabs.show_end()

    async def _page(self, _: web.Request) -> web.Response:
        name, scenario = self._run.digest.folder.resolve().name, self._run.digest.scenario
        page = served_page(name, self._token, _SCRIPTS, **form_layout(scenario))
        return web.Response(text=page, content_type="text/html")

    async def _state(self, _: web.Request) -> web.Response:
        return web.json_response(await self._run.state())

    async def _answer(self, question: str, request: web.Request) -> web.Response:
        return web.json_response(QUESTIONS[question](self._run.digest, request.query))

    async def _console(self, request: web.Request) -> web.Response:
        return web.json_response(self._run.digest.console(request.query.get("node", "")))

    async def _pace(self, request: web.Request) -> web.Response:
        asked = _Pace.model_validate_json(await request.read()).model_dump(exclude_unset=True)
        steering = self._run.steering()
        wanted: dict[str, Any] = {"pace": steering.pace, "is_paused": steering.is_paused} | asked
        steering.steer(**wanted)
        await self._tabs.tell({})
        return web.json_response(wanted)

    async def _inject(self, request: web.Request) -> web.Response:
        event = TypeAdapter(dict[str, Any]).validate_json(await request.read())
        # Shielded, because the run answers even if the page has gone.
        answer = await asyncio.shield(asyncio.wrap_future(self._run.steering().inject(event)))
        await self._tabs.tell({})
        return web.json_response(answer)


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
