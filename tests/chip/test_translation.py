"""However code is translated, and whoever shares the translations, it computes the same in the same time."""

import struct

import pytest
import unicorn
from chip.bench import Image, Program, complaints, run
from chip.random_code import RandomCode
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from elftools.elf.elffile import ELFFile
from unicorn import arm_const

from testbed.basics import MILLISECOND
from testbed.errors import SetupError
from testbed.toolchain import renode_host
from testbed.wire import debugging

pytestmark = pytest.mark.xdist_group("chip-translation")

UNTIL_NS = 20 * MILLISECOND
RETURN_2 = bytes.fromhex("0220 7047")  # movs r0, #2; bx lr
WAYS = {
    "from flash": Program("from_flash"),
    "from RAM": Program("from_ram"),
    "with the MPU": Program("with_mpu"),
    "step by step": Program("from_flash", inputs=[(0, debugging.SetTrap(0xFFFF0))]),
}
OTHERS = (
    "set_flags_without_privilege",
    "between_interrupts",
    "interrupt_within_straight_code",
    "store_exclusive",
    "rewrite_control",
    "run_what_dma_wrote",
)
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
    clear_text = Cipher(algorithms.AES(bytes(16)), modes.ECB()).decryptor().update(4 * RETURN_2)
    words = ",".join(map(hex, struct.unpack("<4I", clear_text)))
    sources = ["translation.c", folder / "random.S", "bench.c", "reports.c"]
    built = Image(folder, sources, options=[f"-DCLEAR_TEXT={words}"])
    assert len(built.span("scramble")) <= len(built.span("code"))
    return built


@pytest.fixture(scope="module")
def nodes(image):
    outcomes = run(image, WAYS | {name: Program(name) for name in OTHERS}, until_ns=UNTIL_NS)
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


def test_an_exception_between_ldrex_and_strex_fails_the_store(nodes):
    assert nodes["store_exclusive"].reports["failed"] == [0, 1, 1]


def test_unprivileged_code_can_set_its_flags_and_nothing_else(nodes):
    assert nodes["set_flags_without_privilege"]["status"] == 0xA80A0000


def test_floats_are_still_saved_after_control_is_written_back(nodes):
    assert nodes["rewrite_control"]["kept"] == 0x1234


def test_code_that_dma_has_replaced_runs_as_it_now_is(nodes):
    assert nodes["run_what_dma_wrote"].reports["returned"] == [1, 2]


def test_a_host_without_aes_instructions_gives_the_same_cipher_text(image, monkeypatch):
    monkeypatch.setenv("DOTNET_EnableAES", "0")
    node = run(image, {"node": Program("run_what_dma_wrote")}, until_ns=UNTIL_NS)["node"]
    assert node.reports["returned"] == [1, 2]


def test_code_runs_on_when_the_memory_for_translations_is_full(image):
    rounds = 12_000  # their translations take more than the 48 MB for blocks
    programs = {"writer": Program("outgrow_translations", rounds)}
    nodes = run(image, programs, until_ns=3 * UNTIL_NS)
    assert nodes["writer"]["sum"] == sum(number % 256 for number in range(rounds))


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


def test_another_build_of_tlib_is_refused(monkeypatch):
    monkeypatch.setattr(renode_host, "_TLIB_SHA256", "0" * 64)
    with pytest.raises(SetupError, match="emulators/translator/tlib"):
        renode_host.program.__wrapped__()
