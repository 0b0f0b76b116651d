"""Words for the faults of an emulated core, and one warning for each that an image's handler took."""

from collections import defaultdict

from testbed.basics import SECOND, list_names
from testbed.simulation.images import Files, describe_address
from testbed.simulation.simulation import Simulation
from testbed.wire.emulated import Aftermath, CoreFault, Trap

_MOST_REPORTED = 100  # of one fault at one place, by one node

_TRAPS = {
    Trap.FETCH_VIOLATION: "a memory fault, a jump to {address}, where no code may run,",
    Trap.DATA_VIOLATION: "a memory fault, an access to {address} that the MPU forbids,",
    Trap.UNSTACKING_VIOLATION: "a memory fault, as the MPU forbids the stack at {address} to a return,",
    Trap.STACKING_VIOLATION: "a memory fault, a stack overflow to {address}, which the MPU forbids,",
    Trap.FETCH_ERROR: "a bus fault, a jump to {address}, where there is no code,",
    Trap.BUS_ERROR: "a bus fault, a bad access to {address}",
    Trap.UNSTACKING_ERROR: "a bus fault, a return with the stack at {address}, where there is no memory,",
    Trap.STACKING_ERROR: "a bus fault, a stack overflow to {address}, where there is no RAM,",
    Trap.UNDEFINED_INSTRUCTION: "a usage fault, a trap or an undefined instruction",
    Trap.INVALID_STATE: "a usage fault, a jump to {address} without the Thumb bit,",
    Trap.INVALID_RETURN: "a usage fault, a return from an exception with {address}, which does not fit it,",
    Trap.NO_COPROCESSOR: "a usage fault, an instruction for an FPU that is off or missing,",
    Trap.UNALIGNED: "a usage fault, an unaligned access to {address}",
    Trap.DIVISION_BY_ZERO: "a usage fault, a division by zero",
    Trap.VECTOR_ERROR: "a hard fault, as there is no memory for the vector at {address},",
    Trap.SUPERVISOR_CALL: "a hard fault, an SVC that cannot be taken,",
    Trap.BREAKPOINT: "a breakpoint instruction",
}
_ENDINGS = {
    Aftermath.NONE: "",
    Aftermath.IN_HANDLER: "; its handler has neither returned nor reset the chip in {ago} (its `busy_limit`)",
    Aftermath.LOOPS: "; {ago} later its handler only loops",
    Aftermath.LOCKUP: "; no handler could deal with it, and the core locked up",
    Aftermath.RETRIES: "; its handler only returns to the same instruction, again and again",
    Aftermath.RESETS_AGAIN: "; it has faulted and been reset {count} times in a row",
}
_HANDLINGS = {
    Aftermath.IN_HANDLER: "its handler did not return",
    Aftermath.RETURNED: "its handler went on",
    Aftermath.RESET: "the chip was reset from its handler",
}


def _describe(fault: CoreFault, image: Files) -> str:
    trap = _TRAPS[fault.trap].format(address=f"{fault.address:#010x}")
    here, caller = describe_address(image, fault.pc), describe_address(image, fault.lr)
    return f"{trap} in {here}, with a return address in {caller}"


def describe_ending(fault: CoreFault, image: Files) -> str:
    ending = _ENDINGS[fault.aftermath].format(ago=f"{fault.ago_ns / SECOND:g} s", count=fault.count)
    return _describe(fault, image) + ending


class HandledFaults:
    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._deeds: dict[tuple[Files, Trap, int], str] = {}  # as it first happened
        self._latest: defaultdict[tuple[Files, Trap, int], dict[str, CoreFault]] = defaultdict(dict)

    def add(self, name: str, fault: CoreFault) -> None:
        image = self._simulation.images[name]
        place = (image, fault.trap, fault.pc)
        if place not in self._deeds:
            self._deeds[place] = _describe(fault, image)
        self._latest[place][name] = fault

    def warnings(self) -> list[str]:
        found = []
        for place, by_node in self._latest.items():
            counts = [fault.count for fault in by_node.values()]
            times = "once" if sum(counts) == 1 else f"{sum(counts)} times"
            times += " or more" if _MOST_REPORTED in counts else ""
            handling = " or ".join(dict.fromkeys(_HANDLINGS[fault.aftermath] for fault in by_node.values()))
            found.append(f"{list_names(list(by_node))} had {self._deeds[place]}, {times}; {handling}")
        return found
