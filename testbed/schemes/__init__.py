"""Schemes of end-to-end encryption, and all that a package needs to add one. See docs/schemes.md."""

from testbed.scenario.model.extensions import Rotations, Sealing
from testbed.schemes.readers import Readers, ReaderStats
from testbed.schemes.scheme import Authority, Scheme

__all__ = ["Authority", "ReaderStats", "Readers", "Rotations", "Scheme", "Sealing"]
