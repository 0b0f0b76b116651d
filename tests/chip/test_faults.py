"""Each cause of a fault, and the notices that are not the radio's."""

import pytest
from chip.bench import Program, run

from testbed.basics import MILLISECOND
from testbed.wire.emulated import Notice, NoticeCause
from testbed.wire.link import Fault, FaultCause

pytestmark = pytest.mark.xdist_group("chip-faults")

HARD_FAULT, USAGE_FAULT, DEBUG_MONITOR = 3, 6, 12
WAITS = {
    "await_unmodelled_part": (FaultCause.SPINNING, 0x40012100),
    "await_unmodelled_part_under_watchdog": (FaultCause.WATCHDOG, 0x40012104),
}
FAULTS = {
    "trap": (FaultCause.EXCEPTION, USAGE_FAULT),
    "trap_with_masked_interrupt": (FaultCause.EXCEPTION, USAGE_FAULT),
    "trap_as_interrupt_is_masked": (FaultCause.EXCEPTION, USAGE_FAULT),
    "hit_breakpoint_instruction": (FaultCause.EXCEPTION, DEBUG_MONITOR),
    "call_supervisor_while_masked": (FaultCause.EXCEPTION, HARD_FAULT),
    "read_nowhere": (FaultCause.BAD_ADDRESS, 0x30000000),
    "write_below_ram": (FaultCause.BAD_ADDRESS, 0x1FFFFFFC),
    "write_locked_flash": (FaultCause.BAD_ADDRESS, 0xF0000),
    "write_flash_byte": (FaultCause.BAD_ADDRESS, 0xF0000),
    "send_from_flash": (FaultCause.BAD_ADDRESS, 0x100),
    "spin": (FaultCause.SPINNING, 0),
    "reset_forever": (FaultCause.RESET_LOOP, 100),
    "read_missing_special_register": (FaultCause.ABORTED, 0),
}


@pytest.fixture(scope="module")
def image(build):
    return build("faults.c")


@pytest.fixture(scope="module")
def nodes(build, image):
    names = [*FAULTS, *WAITS, "poll_forever", "jump_nowhere", "use_unmodelled_parts", "close_ppi_loop"]
    names.append("use_gaps_in_models")
    programs = {name: Program(name, busy_limit_ns=5 * MILLISECOND) for name in names}
    programs["no vector"] = Program("spin", image=build("faults.c", "-DRESET_VECTOR=0"))
    return run(image, programs)


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_names_its_cause_and_function_and_ends_the_node(image, nodes, name):
    ((_, fault),) = nodes[name].sent(Fault)
    assert nodes[name].messages[-1][1] is fault
    assert (fault.cause, fault.detail) == FAULTS[name]
    assert fault.pc in image.span(name)


@pytest.mark.parametrize("name", WAITS)
def test_an_endless_wait_on_an_unmodelled_register_names_it(image, nodes, name):
    ((_, fault),) = nodes[name].sent(Fault)
    assert (fault.cause, fault.detail) == WAITS[name]
    assert fault.pc in image.span(name)


def test_an_image_may_poll_its_radio_and_never_sleep(nodes):
    assert not nodes["poll_forever"].messages


def test_a_fault_has_the_time_at_which_it_happened(nodes):
    assert nodes["trap"].messages[0][0] / 1000 == pytest.approx(1000, abs=1)


def test_spinning_is_found_just_after_the_limit(nodes):
    assert 5 * MILLISECOND < nodes["spin"].messages[0][0] < 5.4 * MILLISECOND


def test_a_jump_to_no_memory_aborts(nodes):
    ((_, fault),) = nodes["jump_nowhere"].messages
    assert (fault.cause, fault.pc) == (FaultCause.ABORTED, 0x30000000)


def test_an_image_without_a_reset_vector_never_boots(nodes):
    ((time_ns, fault),) = nodes["no vector"].sent(Fault)
    assert (time_ns, fault.cause) == (0, FaultCause.NO_VECTOR_TABLE)


def test_each_unmodelled_register_is_noticed_once_and_the_program_goes_on(image, nodes):
    node = nodes["use_unmodelled_parts"]
    addresses = [0x40012500, 0xE0001008]
    notices = [notice for _, notice in node.sent(Notice)]
    assert [(n.cause, n.address) for n in notices] == [
        (NoticeCause.UNMODELLED_REGISTER, a) for a in addresses
    ]
    assert all(notice.pc in image.span("use_unmodelled_parts") for notice in notices)
    assert node["went_on"]


def test_what_a_modelled_peripheral_lacks_is_noticed_and_a_setting_reads_back(nodes):
    node = nodes["use_gaps_in_models"]
    register, task, event, interrupt, shortcut = 0x4000173C, 0x40008020, 0x40008100, 0x40001160, 0x40008200
    missing_compare, mode, factory_word = 0x4000B54C, 0x40003500, 0x10000450
    assert [notice.address for _, notice in node.sent(Notice)] == [
        *(register, task, event, interrupt, shortcut),
        *(missing_compare, mode, factory_word),
    ]
    assert node.reports["read"] == [1 << 10, 0]


def test_a_ppi_channel_that_triggers_itself_is_noticed(nodes):
    ((_, notice),) = nodes["close_ppi_loop"].sent(Notice)
    assert notice.address == 0x4001F510 + 8 * 12
    assert nodes["close_ppi_loop"]["went_on"]
