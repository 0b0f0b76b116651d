"""What lies behind the border router, and all that a package needs to add a store. See docs/schemes.md."""

from testbed.services.service import Message, Service, Store

__all__ = ["Message", "Service", "Store"]
