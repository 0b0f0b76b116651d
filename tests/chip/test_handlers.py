"""Faults that reach an image's own handlers, the MPU and the DWT, on the cores of both chips."""

import pytest
from chip.bench import FIRMWARE, Image, Program, run

from testbed.basics import MILLISECOND
from testbed.wire import debugging
from testbed.wire.emulated import Aftermath, CoreFault, Notice, Trap
from testbed.wire.link import Fault

pytestmark = pytest.mark.xdist_group("chip-handlers")

NMI, HARD_FAULT, MEM_MANAGE, BUS_FAULT, USAGE_FAULT, SVC, DEBUG_MONITOR, PEND_SV = 2, 3, 4, 5, 6, 11, 12, 14
OWN_HANDLERS, FORCED, DEBUG_EVENT, NOWHERE = 7 << 16, 1 << 30, 1 << 31, 0x30000000

# The handler and CFSR, from the ARMv7-M Architecture Reference Manual, B3.2.15.
STEPPED_OVER = {
    "undefined": (USAGE_FAULT, 0x00010000),
    "divide_by_zero": (USAGE_FAULT, 0x02000000),
    "divide_signed_by_zero": (USAGE_FAULT, 0x02000000),
    "load_unaligned": (USAGE_FAULT, 0x01000000),
    "store_unaligned_half": (USAGE_FAULT, 0x01000000),
    "load_unaligned_pair": (USAGE_FAULT, 0x01000000),
    "store_unaligned_list": (USAGE_FAULT, 0x01000000),
    "use_fpu_that_is_off": (USAGE_FAULT, 0x00080000),
    "load_from_nowhere": (BUS_FAULT, 0x8200),
    "store_to_nowhere": (BUS_FAULT, 0x8200),
    "write_guard": (MEM_MANAGE, 0x82),
}
CALLS = {0: (USAGE_FAULT, 0x00020000), NOWHERE: (BUS_FAULT, 0x100), 0x40000000: (MEM_MANAGE, 1)}
CALLS[0xFFFFFF00] = (MEM_MANAGE, 1)
HANDLERS = [
    "loop",
    "sleep",
    "await_debugger",
    "keep_busy",
    "do_nothing",
    "fault_again",
    "reset",
    "log",
    "dawdle",
]
OTHERS = [
    *("do_what_traps_only_on_request", "show_frame", "move_regions", "try_permissions", "run_from_ram"),
    *("stack_into_guard", "stack_into_nowhere", "return_wrongly", "call_supervisor_while_masked"),
    *("call_supervisor_behind_interrupt", "sleep_behind_interrupt", "mask_faults", "ignore_bus_error"),
    *(
        "wake_on_pending",
        "count_cycles",
        "probe",
        "fault_in_first_boot",
        "break_without_debugger",
        "break_into_monitor",
    ),
]
ON_BOTH = ["undefined", "divide_by_zero", "use_fpu_that_is_off", "load_from_nowhere", "write_guard"]
ESCALATED = ["undefined", "load_from_nowhere", "write_guard"]


@pytest.fixture(scope="module")
def image(build):
    return build("handlers.c", "-mfloat-abi=softfp", "-mfpu=fpv4-sp-d16")


@pytest.fixture(scope="module")
def m3_image(tmp_path_factory):
    sources = ["handlers.c", "cc2538/bench.c", "reports.c"]
    return Image(tmp_path_factory.mktemp("chip"), sources, FIRMWARE / "cc2538/bench.ld", chip="cc2538")


@pytest.fixture(scope="module")
def nodes(image, m3_image):
    programs = {name: Program(name) for name in [*OTHERS, "fault_with_erased_vector"]}
    programs |= {name: Program(name, OWN_HANDLERS) for name in [*STEPPED_OVER, "fault_while_masked"]}
    programs |= {f"{name} escalated": Program(name) for name in ESCALATED}
    programs |= {f"call {target}": Program("call", target >> 8) for target in CALLS}
    programs |= {f"guard {control}": Program("read_guard_in_hard_fault", control) for control in (5, 7)}
    programs |= {f"floats {top}": Program("fault_with_floats", top) for top in (0x80, 0xC0)}
    for number, name in enumerate(HANDLERS):
        programs[name] = Program(
            "meet_fault", number, busy_limit_ns=(5 if "busy" in name else 50) * MILLISECOND
        )
    for name in [*ON_BOTH, "move_regions", "count_cycles", "probe"]:
        programs[f"{name} on M3"] = Program(name, OWN_HANDLERS, image=m3_image)
    return run(image, programs, until_ns=48 * MILLISECOND)


def seen(node):
    return node["exception"], node["cfsr"], node["hfsr"], node["pc"]


def ending(node):
    ((_, fault),) = node.sent(Fault)
    return CoreFault.unpack(fault.story)


def handled(node):
    assert not node.sent((Fault, Notice))
    return [(fault.trap, fault.aftermath) for _, fault in node.sent(CoreFault)]


@pytest.mark.parametrize("name", STEPPED_OVER)
def test_a_fault_reaches_its_handler_at_its_instruction(image, nodes, name):
    assert seen(nodes[name]) == (*STEPPED_OVER[name], 0, image.address(f"{name}_at"))
    assert nodes[name]["steps"] == 2
    assert [aftermath for _, aftermath in handled(nodes[name])] == [Aftermath.RETURNED]


@pytest.mark.parametrize("name", ON_BOTH)
def test_the_cortex_m3_faults_alike(m3_image, nodes, name):
    assert seen(nodes[f"{name} on M3"]) == (*STEPPED_OVER[name], 0, m3_image.address(f"{name}_at"))


def test_the_address_of_an_access_is_kept(image, nodes):
    addresses = [nodes[name]["address"] for name in ("load_from_nowhere", "store_to_nowhere", "write_guard")]
    assert addresses == [NOWHERE + 4, NOWHERE + 5, image.address("area") + 32]


@pytest.mark.parametrize("name", ESCALATED)
def test_a_fault_whose_handler_is_not_enabled_is_a_hard_fault(image, nodes, name):
    expected = (HARD_FAULT, STEPPED_OVER[name][1], FORCED, image.address(f"{name}_at"))
    assert seen(nodes[f"{name} escalated"]) == expected


def test_primask_escalates_faults_and_supervisor_calls(image, nodes):
    assert seen(nodes["fault_while_masked"])[:3] == (HARD_FAULT, 0x10000, FORCED)
    assert seen(nodes["call_supervisor_while_masked"]) == (HARD_FAULT, 0, FORCED, image.address("behind_svc"))


def test_a_breakpoint_goes_to_the_monitor_or_is_a_hard_fault(image, nodes):
    for name, handler, hfsr in [
        ("without_debugger", HARD_FAULT, DEBUG_EVENT),
        ("into_monitor", DEBUG_MONITOR, 0),
    ]:
        assert seen(nodes[f"break_{name}"]) == (handler, 0, hfsr, image.address(f"break_{name}_at"))


@pytest.mark.parametrize("target", CALLS)
def test_a_bad_call_faults_at_its_target(nodes, target):
    assert seen(nodes[f"call {target}"]) == (*CALLS[target], 0, target)
    assert nodes[f"call {target}"]["went_on"]


def test_a_call_of_a_null_pointer_is_blamed_on_the_caller(image, nodes):
    ((_, fault),) = nodes["call 0"].sent(CoreFault)
    assert fault.pc in image.span("call")


def test_division_by_zero_and_unaligned_words_pass_by_default(nodes):
    assert nodes["do_what_traps_only_on_request"].reports == {"quotient": [0], "word": [0x55443322]}


def test_the_frame_is_stacked_aligned_and_restored(image, nodes):
    node = nodes["show_frame"]
    zero_carry, thumb, ite_eq, padded = 0x60000000, 1 << 24, 3 << 10, 1 << 9
    xpsr = zero_carry | thumb | ite_eq | padded
    assert node.reports["frame"] == [10, 11, 12, 13, 14, 15, image.address("show_frame_at"), xpsr]
    assert (node["alignment"], node["return_code"]) == (0, 0xFFFFFFF9)
    assert (node["shcsr"], node["icsr"]) == (OWN_HANDLERS | 1, 1 << 11 | MEM_MANAGE)
    assert node.reports["after"] == [99, 42, 0]


@pytest.mark.parametrize(("top", "is_lazy"), [(0x80, 0), (0xC0, 1)])
def test_floating_point_registers_are_stacked(nodes, top, is_lazy):
    expected = {"return_code": [0xFFFFFFE9], "save_is_due": [is_lazy], "stacked": [1234], "restored": [1234]}
    assert nodes[f"floats {top}"].reports == expected


@pytest.mark.parametrize("name", ["move_regions", "move_regions on M3"])
def test_regions_hold_to_32_bytes_and_follow_each_write(nodes, name):
    def rights(key):
        return {
            "".join("-r?w"[word >> 2 * grain & 3] for grain in range(16)) for word in nodes[name].reports[key]
        }

    assert rights("off") == rights("covered") == {"wwwwwwwwwwwwwwww"}
    assert rights("guard") == {"w-wwwwwwwwwwwwww"}
    assert rights("moved") == {"wwrwwwwwwwwwwwww"}
    assert rights("subregions") == rights("uncovered") == {"--rw--ww--------"}
    assert (nodes[name]["rnr"], nodes[name]["rbar"] % 2048, nodes[name]["rasr"]) == (7, 7, 3 << 24)


def test_permissions_depend_on_privilege(nodes):
    assert nodes["try_permissions"].reports == {
        "privileged": [0, 3, 3, 3, 0, 1, 1, 1],
        "unprivileged": [0, 0, 1, 3, 0, 0, 1, 1],
        "background": [3, 0, 0],
        "system": [3, 0, 3],
    }


def test_code_that_has_run_can_be_forbidden(image, nodes):
    assert nodes["run_from_ram"].reports["result"] == [11, 10, 11]
    assert seen(nodes["run_from_ram"]) == (MEM_MANAGE, 1, 0, image.address("area"))


def test_the_mpu_acts_in_a_hard_fault_only_if_told_to(nodes):
    assert nodes["guard 5"].reports["read"] == [42, 42]
    assert ending(nodes["guard 7"]).aftermath == Aftermath.LOCKUP


def test_a_frame_that_cannot_be_stacked_is_a_fault(image, nodes):
    guard, nowhere = nodes["stack_into_guard"], nodes["stack_into_nowhere"]
    assert (guard["exception"], guard["cfsr"], guard["return_code"]) == (MEM_MANAGE, 0x10, 0xFFFFFFFD)
    assert guard["frame"] == ending(guard).address == image.address("process_stack") + 16
    assert (nowhere["exception"], nowhere["cfsr"], nowhere["frame"]) == (HARD_FAULT, 0x1000, NOWHERE - 32)


def test_a_return_that_does_not_fit_is_a_fault(nodes):
    node = nodes["return_wrongly"]
    assert (node["exception"], node["cfsr"], node["return_code"]) == (USAGE_FAULT, 0x40000, 0xFFFFFFF1)


def test_an_interrupt_just_before_loses_no_svc_and_ends_a_sleep_though_masked(nodes):
    assert sorted(nodes["call_supervisor_behind_interrupt"].reports["order"]) == [SVC, 16 + 3]
    assert nodes["sleep_behind_interrupt"]["order"] == PEND_SV


def test_an_interrupt_that_is_not_enabled_ends_a_wfe_with_sevonpend(nodes):
    assert nodes["wake_on_pending"]["pending"] == 1 << 13


def test_only_an_nmi_gets_past_the_masks(nodes):
    assert nodes["mask_faults"].reports["order"] == [100, NMI, 101, PEND_SV, 102, NMI, 103, PEND_SV, 16 + 3]
    assert not handled(nodes["mask_faults"])


def test_a_probe_under_faultmask_can_ignore_a_bus_error(nodes):
    assert nodes["ignore_bus_error"].reports == {"cfsr": [0x8200], "bfar": [NOWHERE]}
    assert not handled(nodes["ignore_bus_error"])


@pytest.mark.parametrize("name", ["count_cycles", "count_cycles on M3"])
def test_the_cycle_counter_follows_the_cores_clock(nodes, name):
    assert nodes[name]["waited"] == pytest.approx(32000, abs=40)
    assert nodes[name]["without_trace"] == nodes[name]["while_stopped"] == 0


@pytest.mark.parametrize(("name", "has_fpu"), [("probe", True), ("probe on M3", False)])
def test_probes_of_the_core_are_answered_without_a_warning(nodes, name, has_fpu):
    node = nodes[name]
    assert (node["mpu_type"], node["ccr"], node["has_cycle_counter"]) == (0x800, 0x200, 1)
    assert (node["debugger"], node["itm_enabled"]) == (0, 0)
    assert (node["fpccr"], node["single_precision"]) == ((0xC0000000, 2) if has_fpu else (0, 0))
    assert node["interrupt_lines"] == (64 if has_fpu else 160)
    assert not handled(node)


@pytest.mark.parametrize(
    ("handler", "aftermath", "latest_ms"),
    [
        ("loop", Aftermath.LOOPS, 0.2),
        ("sleep", Aftermath.LOOPS, 0.2),
        ("await_debugger", Aftermath.LOOPS, 1),
        ("log", Aftermath.LOOPS, 35),
        ("keep_busy", Aftermath.IN_HANDLER, 5.1),
        ("do_nothing", Aftermath.RETRIES, 0.1),
        ("fault_again", Aftermath.LOCKUP, 0.1),
        ("fault_with_erased_vector", Aftermath.LOCKUP, 0.1),
        ("reset", Aftermath.RESETS_AGAIN, 2),
    ],
)
def test_a_handler_that_gets_nowhere_ends_the_run_with_the_first_fault(
    image, nodes, handler, aftermath, latest_ms
):
    fault = ending(nodes[handler])
    assert (fault.trap, fault.address, fault.aftermath) == (Trap.BUS_ERROR, NOWHERE, aftermath)
    assert fault.pc in image.span("culprit")
    assert fault.ago_ns < latest_ms * MILLISECOND


def test_a_node_gets_two_more_boots_after_the_same_fault(nodes):
    assert nodes["reset"].reports["exception"] == [HARD_FAULT] * 3


@pytest.mark.parametrize(
    ("name", "aftermath"), [("dawdle", Aftermath.RETURNED), ("fault_in_first_boot", Aftermath.RESET)]
)
def test_a_node_goes_on_after_a_fault_that_its_handler_deals_with(nodes, name, aftermath):
    assert handled(nodes[name])[-1] == (Trap.BUS_ERROR, aftermath)
    assert nodes[name]["went_on"]


def test_halting_at_a_faulting_instruction_changes_nothing(image, nodes):
    programs = {
        name: Program(name, OWN_HANDLERS, [(0, debugging.SetTrap(image.address(f"{name}_at"), is_set=True))])
        for name in ("load_from_nowhere", "write_guard", "divide_by_zero")
    }
    halted = run(image, programs, until_ns=2 * MILLISECOND, on_halt=lambda _: None)
    for name, node in halted.items():
        (_, halt), *rest = node.messages
        assert isinstance(halt, debugging.Halted)
        assert rest == nodes[name].messages
