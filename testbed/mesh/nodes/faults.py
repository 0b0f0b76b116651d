"""Puts what went wrong in a node into words."""

import signal

from testbed.basics import SECOND
from testbed.chips.catalogue import DEFAULT_CHIP, Chip
from testbed.mesh.nodes.core_faults import describe_ending
from testbed.mesh.nodes.notices import describe_register
from testbed.simulation.images import Files, describe_address
from testbed.simulation.simulation import Simulation
from testbed.wire.emulated import CoreFault
from testbed.wire.link import Fault, FaultCause


def describe_failure(simulation: Simulation, name: str, time_ns: int, what: str) -> str:
    return f"node {name} failed {simulation.when(time_ns, for_logs=True)}: {what}"


def describe_fault(fault: Fault, image: Files, busy_limit_ns: int, chip: Chip = DEFAULT_CHIP) -> str:
    if fault.story:
        return describe_ending(CoreFault.unpack(fault.story), image)
    here, caller = describe_address(image, fault.pc), describe_address(image, fault.lr)
    place = f"in {here}, with a return address in {caller}"
    match fault.cause:
        case FaultCause.NO_VECTOR_TABLE:
            return f"it never boots: the reset vector of {image.name} leads to {here}"
        case FaultCause.SPINNING:
            spins = (
                f"waits on {describe_register(chip, fault.detail)}, which is not modelled,"
                if fault.detail
                else "spins"
            )
            return (
                f"it has been busy for {busy_limit_ns / SECOND:g} s (its `busy_limit`), and {spins} {place}"
            )
        case FaultCause.WATCHDOG:
            return (
                f"it waited on {describe_register(chip, fault.detail)}, which is not modelled, "
                f"until its watchdog ran out, {place}"
            )
        case FaultCause.MISSING_ACCELERATOR:
            return (
                f"it used {describe_register(chip, fault.detail)} of the CryptoCell, of which only the "
                f"random numbers, AES and hash are modelled, {place}. Build it with software cryptography: "
                "`soft_crypto` in ot-nrf528xx, or CONFIG_HW_CC3XX=n with the Oberon driver in nRF Connect"
            )
        case FaultCause.RESET_LOOP:
            return f"it has reset itself {fault.detail} times within a second, {place}"
        case FaultCause.BAD_ADDRESS:
            return f"a bad access to {fault.detail:#010x} {place}"
        case FaultCause.ABORTED:
            return f"it reached something that is no code that Renode can run, {place}"
        case FaultCause.SIGNAL:
            return f"it crashed with {signal.Signals(fault.detail).name} {place}"
        case FaultCause.EXCEPTION:
            return f"exception {fault.detail} {place}"
