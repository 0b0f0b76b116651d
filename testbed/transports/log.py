"""Whatever a user's firmware sends. Patterns in the nodes' logs mark its messages."""

from testbed.transports.description import Transport

TRANSPORT = Transport(name="log", number=None, runs_on="log")
