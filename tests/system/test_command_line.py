import pytest
from support.forked import command
from support.runs import ROOT, run, write_scenario

ALONE = "duration: 1s\nwarmup: 0s\nnodes: {a: {position: [0, 0]}}\n"


def test_a_wrong_key_is_refused_before_anything_starts(tmp_path):
    result = run(tmp_path, "duration: 1s\nnodes:\n  a: {positon: [0, 0]}\n", expect=2)
    assert "scenario.yaml:3" in result.stderr
    assert "position" in result.stderr
    assert not result.folder.exists()


def test_an_image_that_is_no_elf_is_refused_before_anything_starts(tmp_path):
    (tmp_path / "app.elf").write_text("hello")
    result = run(tmp_path, ALONE + "defaults: {firmware: {image: app.elf, chip: nrf52840}}", expect=2)
    assert "app.elf is not an ELF, Intel HEX or UF2 file" in result.stderr
    assert not result.folder.exists()


@pytest.mark.parametrize("options", [(), ("--overwrite",)])
def test_a_folder_with_other_files_is_left_alone(tmp_path, options):
    (tmp_path / "out" / "logs").mkdir(parents=True)
    (tmp_path / "out" / "logs" / "mine.txt").write_text("keep")
    run(tmp_path, ALONE, *options, expect=2)
    assert [path.name for path in (tmp_path / "out").rglob("*")] == ["logs", "mine.txt"]


def test_results_are_replaced_only_when_asked_and_a_missed_expectation_gives_1(tmp_path):
    assert run(tmp_path, ALONE).summary["seed"] == 1
    assert run(tmp_path, ALONE, "--seed", 2, expect=2).summary["seed"] == 1
    (tmp_path / "out" / "notes.txt").write_text("keep")
    strict = ALONE + "expect: {nodes.a.cpu_duty_cycle: {max: 0}}"
    result = run(tmp_path, strict, "--seed", 2, "--overwrite", expect=1)
    assert result.summary["seed"] == 2
    assert "nodes.a.cpu_duty_cycle is 0." in result.stderr
    assert (tmp_path / "out" / "notes.txt").exists()


def test_check_shows_budgets_routes_and_who_is_cut_off(tmp_path):
    scenario = """
duration: 1s
nodes: {a: {position: [0, 0]}, b: {position: [60, 0]}, c: {position: [120, 0]}, d: {position: [1120, 0]}}
flows: {f: {from: c, to: a, protocol: ping}}
"""
    done = command("check", write_scenario(tmp_path, scenario))
    assert done.returncode == 0
    assert ["a", "b", "marginal", "93.3", "dB", "-93.3", "dBm", "6.7", "dB", "0.0%"] in map(
        str.split, done.stdout.splitlines()
    )
    assert ["f", "c", ">", "b", ">", "a", "2"] in map(str.split, done.stdout.splitlines())
    assert "cut off: d;" in done.stderr
    assert ["a", "and", "c", "b"] in map(str.split, done.stdout.splitlines())


FOREIGN = ("contiki-", "riot-", "ot-cli")  # their images are not in the repository
EXAMPLES = sorted(path for path in (ROOT / "scenarios").glob("*.yaml") if not path.name.startswith(FOREIGN))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_the_examples_are_valid(example):
    done = command("check", example)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("example", ["office", "three-hops"])
def test_check_draws_the_map(tmp_path, example):
    done = command("check", ROOT / "scenarios" / f"{example}.yaml", "--map", tmp_path / "map.svg")
    assert done.returncode == 0, done.stderr
    assert "<!-- n3 -->" in (tmp_path / "map.svg").read_text()


def test_hidden_pairs_follow_the_cca_threshold(tmp_path):
    scenario = write_scenario(tmp_path, "duration: 1s\ntopology: {line: 3, spacing: 10}")  # the ends: -79 dBm
    assert "n0 and n2" in command("check", scenario).stdout
    assert "n0 and n2" not in command("check", scenario, "--set", "defaults.cca.threshold=-85dBm").stdout


def test_what_was_mended_in_a_trace_is_said(tmp_path):
    rows = ("2020-03-01T10:00:00,1,2,26,-70,0.0102,100\n", "2020-03-01T10:00:00,2,1,26,-70,0.0067,100\n")
    (tmp_path / "site.k7").write_text("datetime,src,dst,channel,mean_rssi,pdr,tx_count\n" + "".join(rows))
    scenario = write_scenario(tmp_path, "duration: 1s\nlinks: {trace: site.k7}\nnodes: {1: {}, 2: {}}")
    assert "site.k7: pdr is multiplied by 100" in command("check", scenario).stderr
