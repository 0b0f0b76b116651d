"""The store behind the server."""

import pytest
from support.pages import api, await_pause, serving
from support.workloads import served

from testbed.errors import InputError

READINGS = {"from": "n2", "to": "server", "protocol": "coap", "start": "0.5s", "traffic": {"every": "2s"}}
FLOWS = {"open": READINGS | {"from": "n1"}, "sealed": READINGS | {"jedi": {"uri": "a/b"}}}
JEDI = {"grants": [{"to": "alice", "uri": "a/*"}]}
CHEAT = """
from typing import Annotated

from testbed.scenario.events.kind import EventKind
from testbed.scenario.keys import Keys, key, values
from testbed.scenario.model.event_views import Control
from testbed.services import Service
from testbed.services.plain import PlainStore
from testbed.summary.section import Measure, Section

class Settings(Keys):
    kind = "cheat"
    flow: str = key("flow", values.NAME, "What it alters.")

class Figures(Section):
    altered: Annotated[int, Measure("Messages that it changed")]

class CheatingStore(PlainStore):
    cheats, altered = False, 0

    def put(self, message):
        if self.cheats and message.flow == self.settings.flow:
            message = message._replace(data=message.data[:-1] + bytes([message.data[-1] ^ 1]))
            self.altered += 1
        super().put(message)

    def figures(self):
        return Figures(altered=self.altered)

class Tamper(EventKind):
    kind, meaning = "tamper", "The store cheats from now on."
    control = Control("Tampering", "node")
    node: str | None = key("node", values.NODE, "What the page sends.", default=None)

    def begin(self, stage, occurrence):
        stage.running(CheatingStore).cheats = True

class Plugin(Service):
    meaning, settings, figures, event_kinds = "It cheats.", Settings, Figures, (Tamper,)

    def store(self):
        return CheatingStore
"""


def test_the_plain_server_stores_all_that_arrives_and_changes_nothing(tmp_path):
    keys = {"server": {"store": {"plain": {}}}, "expect": {"store.stored": {"min": 21}}}
    named = served(tmp_path / "named", "20s", FLOWS, jedi=JEDI, **keys)
    assert named.summary["store"] == {"stored": 10 + 10 + 1}  # with the wrapped key
    assert [each["passed"] for each in named.summary["expectations"]] == [True]
    default = served(tmp_path / "default", "20s", FLOWS, jedi=JEDI)
    assert "store" not in default.summary
    assert (default.capture, default.summary["flows"]) == (named.capture, named.summary["flows"])


def test_the_readers_get_what_a_packages_store_gives_them(install, tmp_path):
    package, version = install(CHEAT, "cheat", group="services").split()
    keys = {"server": {"store": {"cheat": {"flow": "sealed"}}}, "events": [{"at": "12s", "tamper": {}}]}
    summary = served(tmp_path, "20s", FLOWS, jedi=JEDI, **keys).summary
    assert (summary["store"], summary["versions"][package]) == ({"altered": 4}, version)
    assert summary["flows"]["sealed"]["readers"]["alice"]["decrypted"] == 6
    assert summary["flows"]["open"]["delivered"] == 10
    assert any("4 messages that no key opens" in warning for warning in summary["warnings"])


def test_the_live_page_offers_and_takes_a_packages_event(install, tmp_path, monkeypatch):
    install(CHEAT, "cheat", group="services")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    file = tmp_path / "cheat.yaml"
    file.write_text("{duration: 5s, nodes: {a: {backend: native}}, server: {store: {cheat: {flow: f}}}}")
    with serving("run", file, "--live", "--paused", "--out", tmp_path / "out") as (_, url), api(url) as http:
        await_pause(http)
        assert "Tampering" in http.get("").text
        assert "live-1 starts" in http.post("api/inject", json={"tamper": {"node": "a"}}).text


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"server": {"store": {"plane": {}}}}, "plain"),
        ({"server": {"store": {}}}, "exactly one service"),
        ({"server": {"store": {"plain": {}, "cheat": {"flow": "x"}}}}, "exactly one service"),
        ({"events": [{"at": "1s", "tamper": {}}]}, "tamper"),
        ({"expect": {"store.stored": {"min": 1}}}, "store"),
    ],
)
def test_bad_input_is_refused(install, tmp_path, keys, cause):
    install(CHEAT, "cheat", group="services")
    with pytest.raises(InputError, match=cause):
        served(tmp_path, "20s", {}, **keys)
