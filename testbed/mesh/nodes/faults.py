"""Puts what went wrong in a node into words."""

import signal
from pathlib import Path

from testbed.basics import SECOND
from testbed.simulation.images import describe_address
from testbed.wire.link import Fault, FaultCause

_EXCEPTIONS = {3: "a hard fault", 4: "a memory fault", 5: "a bus fault", 12: "a breakpoint instruction"}


def describe_failure(name: str, time_ns: int, what: str) -> str:
    return f"node {name} failed at {time_ns / SECOND:.6f} s of simulated time: {what}"


def describe_fault(fault: Fault, image: Path, busy_limit_ns: int) -> str:
    here, caller = describe_address(image, fault.pc), describe_address(image, fault.lr)
    place = f"in {here}, with a return address in {caller}"
    match fault.cause:
        case FaultCause.NO_VECTOR_TABLE:
            return f"it never boots: the reset vector of {image.name} leads to {here}"
        case FaultCause.SPINNING:
            spins = (
                f"waits on the register at {fault.detail:#010x}, which is not modelled,"
                if fault.detail
                else "spins"
            )
            return (
                f"it has been busy for {busy_limit_ns / SECOND:g} s (its `busy_limit`), and {spins} {place}"
            )
        case FaultCause.WATCHDOG:
            return (
                f"it waited on the register at {fault.detail:#010x}, which is not modelled, "
                f"until its watchdog ran out, {place}"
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
            return f"{_EXCEPTIONS.get(fault.detail, 'a trap or an undefined instruction')} {place}"
