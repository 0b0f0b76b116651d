"""A script's mistakes say which and when, and no way out of a mesh loses its result or leaves a process."""

import os
import signal
import subprocess
import sys
import threading

import psutil
import pytest
from support.meshes import PAIR, assert_repeats

import testbed
from testbed.results.tables import Table, Tables
from testbed.simulation.connection import Connection

PINGS = {"from": "a", "to": "b", "protocol": "ping"}


def assert_whole(folder, status):
    result = testbed.load(folder)
    assert result.status == status
    assert all((folder / "tables" / f"{name}.parquet").is_file() for name in result.tables)
    assert (folder / "report.html").is_file()
    assert len(result.frames) > 10
    return result


def processes_of(mesh):
    return [psutil.Process(mesh.experiment.simulation.line.process.pid)]


def test_a_mistake_names_its_cause_and_time_and_the_mesh_goes_on():
    nodes = PAIR["nodes"] | {"p": {"position": [9, 9], "firmware": "probe"}}
    with testbed.start(PAIR | {"nodes": nodes}) as mesh:
        a, b, probe = mesh.nodes.values()
        mesh.add_flow("pings", PINGS)
        mesh.inject({"power_off": b})
        mesh.advance(2)
        for mistake, kind, cause in [
            (lambda: b.command("state"), testbed.CommandError, "node b did not carry out 'state': it is off"),
            (lambda: b.type("state"), testbed.CommandError, "it is off"),
            (lambda: probe.command("state"), testbed.CommandError, "node p .* has no console"),
            (lambda: a.command("state\nreset"), testbed.InputError, "must be one line"),
            (lambda: a.command(" "), testbed.InputError, "must be one line"),
            (lambda: a.wait_for("("), testbed.InputError, "is no pattern"),
            (lambda: a.wait_for(b"Done"), testbed.InputError, "is no pattern"),
            (lambda: mesh.add_flow(3, PINGS), testbed.InputError, "name must be a text"),
            (lambda: mesh.advance(float("inf")), testbed.InputError, "is not a time"),
            (lambda: mesh.nodes["c"], KeyError, "unknown node 'c'"),
            (lambda: mesh.nodes["c"], testbed.InputError, "unknown node 'c'"),
            (lambda: mesh.figures["flows.pings.snet"], testbed.InputError, "flows.pings.sent"),
            (lambda: mesh.inject({"reset": "c"}), testbed.InputError, "unknown node or group 'c'"),
            (lambda: mesh.inject({"at": "9s", "reset": "a"}), testbed.InputError, "takes no `at`"),
            (lambda: mesh.inject("reset"), testbed.InputError, "reset"),
            (lambda: mesh.inject({"noise": {"trace": "gone.txt"}}), testbed.InputError, "gone.txt"),
            (lambda: mesh.add_flow("pings", PINGS), testbed.InputError, "clashes"),
            (lambda: mesh.add_flow("more", PINGS | {"to": "c"}), testbed.InputError, "'c'"),
            (lambda: mesh.advance("5"), testbed.InputError, "needs a unit"),
            (lambda: mesh.advance(-1), testbed.InputError, "below zero"),
            (lambda: mesh.advance(float("nan")), testbed.InputError, "NaN"),
            (lambda: mesh.advance(None), testbed.InputError, "is not a time"),
            (lambda: mesh.advance("400d"), testbed.InputError, "limit of 365d"),
            (lambda: mesh.until(a.role == "child"), testbed.InputError, "needs a function"),
            (lambda: mesh.result, testbed.RunError, "until it is closed"),
        ]:
            with pytest.raises(kind, match=rf"^at 2\.008 s: .*{cause}"):
                mistake()
        with pytest.raises(
            testbed.CommandError, match=r"^at 2\.0.* 'stat': Error 35: InvalidCommand"
        ) as refusal:
            a.command("stat")
        assert refusal.value.answer == ["Error 35: InvalidCommand"]
        with pytest.raises(
            testbed.Timeout, match=r"^at 3\.0.* 1 s, the condition at test_mistakes.py:\d+ is"
        ):
            mesh.until(lambda: b.role == "router", timeout="1s")
        with pytest.raises(testbed.Timeout, match=r"^at 4\.0.* 1 s, node a \(leader\) .* matches 'hello'"):
            a.wait_for("hello", timeout=1)
        mesh.schedule({"power_off": "a", "for": "1s"})
        with pytest.raises(testbed.CommandError, match="it went down before it answered"):
            a.command("ping fd00::1")

    for call in (lambda: mesh.advance(1), lambda: a.command("state"), lambda: mesh.inject({"reset": "a"})):
        with pytest.raises(testbed.RunError, match=r"came too late: the mesh was closed at 4\.0\d\d s"):
            call()
    mesh.close()
    assert_repeats(mesh.result)


def test_a_busy_console_names_its_command_and_still_takes_a_factory_reset():
    with testbed.start(PAIR) as mesh:
        a = mesh.nodes["a"]
        a.type("ping fd00::1 8 500")
        mesh.advance(1)
        with pytest.raises(
            testbed.Timeout, match="not yet answered 'ping fd00::1 8 500', so it cannot take 'state'"
        ):
            a.command("state", timeout=1)
        assert a.command("factoryreset") == []
        assert a.command("channel") == ["26"]


def test_a_wait_whose_condition_closes_the_mesh_says_so():
    with testbed.start(PAIR) as mesh, pytest.raises(testbed.RunError, match="came too late"):
        mesh.until(mesh.close)
    assert_whole(mesh.folder, "completed")


def test_a_script_cannot_outgrow_the_file_that_repeats_it(monkeypatch):
    monkeypatch.setattr("testbed.mesh.additions.MAX_FILE_BYTES", 20_000)
    with testbed.start(PAIR) as mesh, pytest.raises(testbed.InputError, match="would pass the limit"):
        mesh.until(lambda: mesh.nodes["a"].type("it's: " * 63), timeout="2min")
    assert 15_000 < (mesh.folder / "scenario.yaml").stat().st_size <= 20_000


@pytest.mark.parametrize("kind", [ZeroDivisionError, pytest.fail.Exception])
def test_an_exception_leaves_a_whole_result_that_repeats(kind):
    mesh = testbed.start(PAIR)
    processes = processes_of(mesh)
    mesh.add_flow("pings", PINGS)
    mesh.add_flow("up", PINGS | {"protocol": "tcp", "start": "4s"})
    mesh.until(lambda: mesh.time_s > 5)
    with pytest.raises(kind), mesh:
        raise kind

    assert assert_whole(mesh.folder, "interrupted").figures["flows.pings.delivered"] == 5
    assert not any(process.is_running() for process in processes)
    assert_repeats(mesh.result)


def test_ctrl_c_in_a_wait_leaves_a_whole_result():
    mesh = testbed.start(PAIR)
    processes = processes_of(mesh)
    mesh.add_flow("pings", PINGS)
    handler = signal.getsignal(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt), mesh:
        mesh.until(lambda: mesh.time_s > 5 and os.kill(os.getpid(), signal.SIGINT))

    assert assert_whole(mesh.folder, "interrupted").figures["flows.pings.delivered"] == 5
    assert not any(process.is_running() for process in processes)
    assert signal.getsignal(signal.SIGINT) is handler


@pytest.mark.parametrize(
    ("owner", "step", "status"),
    [(Tables, "__init__", "interrupted"), (Table, "finish", "completed")],
)
def test_ctrl_c_while_the_folder_is_written_waits_and_is_not_lost(monkeypatch, tmp_path, owner, step, status):
    real = getattr(owner, step)

    def interrupted(*arguments):
        for _ in range(2):
            signal.raise_signal(signal.SIGINT)
        real(*arguments)

    monkeypatch.setattr(owner, step, interrupted)
    with pytest.raises(KeyboardInterrupt):
        testbed.start(PAIR, "out").close()
    assert testbed.load("out").status == status
    assert (tmp_path / "out" / "report.html").is_file()


@pytest.mark.parametrize("path", [None, "nodes.a.link_retries", "flows.pings.sent"])
def test_an_exception_in_the_middle_of_an_answer_closes_the_mesh(monkeypatch, path):
    mesh = testbed.start(PAIR)
    mesh.add_flow("pings", PINGS)
    mesh.advance(1.5)
    monkeypatch.setattr(Connection, "receive", lambda _: pytest.fail("as pytest-timeout does"))
    with pytest.raises(pytest.fail.Exception):
        mesh.figures[path] if path else mesh.advance(1)
    mesh.close()
    assert_whole(mesh.folder, "interrupted")


def test_sigterm_between_two_calls_leaves_a_whole_result_and_later_ends_python(tmp_path):
    script = f"""
import signal, testbed
try:
    with testbed.start({PAIR!r}, 'out') as mesh:
        mesh.advance(3)
        signal.raise_signal(signal.SIGTERM)
except KeyboardInterrupt:
    signal.raise_signal(signal.SIGTERM)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGTERM
    assert assert_whole(tmp_path / "out", "interrupted").summary["simulated_s"] == 3


def test_a_mesh_that_is_never_closed_is_when_python_ends(tmp_path):
    script = f"import testbed; testbed.start({PAIR!r}, 'out').advance(3)"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert assert_whole(tmp_path / "out", "interrupted").summary["simulated_s"] == 3


@pytest.mark.parametrize("check", [True, False])
def test_a_process_that_dies_fails_the_run_once(check):
    raised = None
    try:
        with testbed.start(PAIR, check=check) as mesh:
            processes_of(mesh)[0].kill()
            mesh.advance("1min")
    except testbed.RunError as error:
        raised = error
    assert (f"The results so far are in {mesh.control.out}" in str(raised)) == check
    assert "SIGKILL" in assert_whole(mesh.folder, "failed").summary["error"]


def test_the_scenario_of_a_crash_repeats_the_crash(tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app" / "app.c").write_text(
        "#include <application.h>\n"
        "static otError crash(void *c, uint8_t n, char *w[]) { __builtin_trap(); }\n"
        "void application_start(otInstance *instance) {\n"
        '    static const otCliCommand commands[] = {{"crash", crash}};\n'
        "    otCliSetUserCommands(commands, 1, NULL);\n"
        "}\n"
    )
    with testbed.start(PAIR, overrides={"nodes.b.firmware": {"application": "app"}}, check=False) as mesh:
        mesh.nodes["b"].command("crash")
    again = testbed.run(mesh.folder / "scenario.yaml", check=False)
    assert "crash" in mesh.result.summary["error"]
    assert again.summary["error"] == mesh.result.summary["error"]


def test_meshes_can_run_side_by_side_and_in_a_thread(tmp_path, monkeypatch):
    with testbed.start(PAIR) as one, testbed.start(PAIR) as other:
        (tmp_path / "elsewhere").mkdir()
        monkeypatch.chdir(tmp_path / "elsewhere")
        thread = threading.Thread(target=other.advance, args=["20s"])
        thread.start()
        one.advance("10s")
        thread.join()
    assert [mesh.result.summary["simulated_s"] for mesh in (one, other)] == [10, 20]
    assert [mesh.folder for mesh in (one, other)] == [tmp_path / "results" / f"run-{n}" for n in (1, 2)]
