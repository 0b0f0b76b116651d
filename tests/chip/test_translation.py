"""However code is translated, and whoever shares the translations, it computes the same in the same time."""

import pytest
import unicorn
from chip.bench import Image, Program, complaints, run
from chip.random_code import RandomCode
from elftools.elf.elffile import ELFFile
from unicorn import arm_const

from testbed.basics import MILLISECOND
from testbed.wire import debugging

pytestmark = pytest.mark.xdist_group("chip-translation")

UNTIL_NS = 20 * MILLISECOND
WAYS = {
    "from flash": Program("from_flash"),
    "from RAM": Program("from_ram"),
    "with the MPU": Program("with_mpu"),
    "step by step": Program("from_flash", inputs=[(0, debugging.SetTrap(0xFFFF0))]),
}
SHARING = {
    "keeps": Program("use_flash"),
    "writes 1": Program("use_flash", 1),
    "writes 2": Program("use_flash", 2),
    "forbids": Program("forbid_flash"),
    "RAM 10": Program("use_ram", 10),
    "RAM 20": Program("use_ram", 20),
}


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chip")
    (folder / "random.S").write_text(RandomCode(seed=1).function("scramble", pieces=1200))
    built = Image(folder, ["translation.c", folder / "random.S", "bench.c", "reports.c"])
    assert len(built.span("scramble")) <= len(built.span("code"))
    return built


@pytest.fixture(scope="module")
def nodes(image):
    others = {name: Program(name) for name in ("between_interrupts", "interrupt_within_straight_code")}
    outcomes = run(image, WAYS | others, until_ns=UNTIL_NS)
    assert not complaints(outcomes)
    return outcomes


@pytest.fixture(scope="module")
def sharing(image):
    return run(image, SHARING, until_ns=UNTIL_NS)


@pytest.fixture(scope="module")
def expected(image):
    """What another emulator, Unicorn, makes of three rounds."""
    ram, end = 0x20000000, 0xFFF00
    core = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
    core.ctl_set_cpu_model(arm_const.UC_CPU_ARM_CORTEX_M4)
    core.mem_map(0, 1 << 20)
    core.mem_map(ram, 1 << 12)
    with image.path.open("rb") as file:
        core.mem_write(0, ELFFile(file).get_segment(0).data())
    total = 0
    for _ in range(3):
        for register, value in {"R0": ram, "SP": ram + (1 << 12), "LR": end | 1}.items():
            core.reg_write(getattr(arm_const, f"UC_ARM_REG_{register}"), value)
        core.emu_start(image.address("scramble") | 1, end)
        total += core.reg_read(arm_const.UC_ARM_REG_R0)
    return total % 2**32


@pytest.mark.parametrize("way", WAYS)
def test_random_code_gives_the_right_result(nodes, expected, way):
    assert nodes[way]["result"] == expected


def test_it_takes_the_same_time_in_every_way(nodes):
    cycles = [nodes[way]["cycles"] for way in WAYS]
    assert min(cycles) > 50_000
    assert max(cycles) - min(cycles) <= 1  # they begin anywhere within a cycle


def test_interrupts_at_any_instruction_leave_the_result_alone(nodes, expected):
    assert nodes["between_interrupts"]["interrupts"] > 1000
    assert nodes["between_interrupts"]["result"] == expected


def test_an_interrupt_comes_right_behind_the_access_that_lets_it_in(nodes):
    node = nodes["interrupt_within_straight_code"]
    assert (node["before"], node["behind"]) == (0, 1)


@pytest.mark.parametrize(("name", "later"), [("keeps", 0xFF), ("writes 1", 1), ("writes 2", 2)])
def test_a_node_that_writes_its_flash_changes_only_its_own_code_and_constants(sharing, name, later):
    assert sharing[name].reports["returned"] == sharing[name].reports["constant"] == [0xFF, later]


def test_an_mpu_forbids_code_that_other_nodes_go_on_running(sharing):
    instruction_access_violation = 1
    assert sharing["forbids"].reports["returned"] == [0xFF]
    assert sharing["forbids"]["cfsr"] == instruction_access_violation


@pytest.mark.parametrize("first", [10, 20])
def test_each_node_runs_what_its_own_ram_holds_at_that_time(sharing, first):
    assert sharing[f"RAM {first}"].reports["returned"] == [first, first + 1, first + 2]


def test_a_node_does_the_same_at_the_same_times_without_the_others(image, sharing):
    alone = run(image, {"keeps": SHARING["keeps"]}, until_ns=UNTIL_NS)["keeps"]
    assert (alone.messages, alone.busy_ns) == (sharing["keeps"].messages, sharing["keeps"].busy_ns)
