"""The browser tabs that show the page. Each keeps a WebSocket open, and is told when to look again.

A browser wakes a hidden tab's timers as rarely as once a minute, but hands it a message at once.
"""

import asyncio
from collections.abc import Mapping

from aiohttp import web

_CLOSING_S = 1


class Tabs:
    def __init__(self) -> None:
        self._has_shown_end: dict[web.WebSocketResponse, asyncio.Event] = {}

    def __bool__(self) -> bool:
        return bool(self._has_shown_end)

    async def join(self, request: web.Request) -> web.WebSocketResponse:
        tab = web.WebSocketResponse(timeout=_CLOSING_S)
        await tab.prepare(request)
        has_shown_end = self._has_shown_end[tab] = asyncio.Event()
        try:
            async for _ in tab:  # it says nothing else
                has_shown_end.set()
        finally:
            has_shown_end.set()
            del self._has_shown_end[tab]
        return tab

    async def tell(self, news: Mapping[str, object]) -> None:
        """A tab that is closed just then needs none."""
        await asyncio.gather(*(tab.send_json(news) for tab in self._has_shown_end), return_exceptions=True)

    async def show_end(self) -> None:
        await asyncio.gather(*(shown.wait() for shown in self._has_shown_end.values()))

    async def close(self, _: web.Application) -> None:
        await asyncio.gather(*(tab.close(drain=False) for tab in self._has_shown_end))
