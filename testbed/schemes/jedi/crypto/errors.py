"""Why JEDI refuses something."""

from testbed.errors import InputError


class JediError(InputError):
    """A key, message or request is damaged or wrong."""


class AccessDenied(JediError):
    """No key covers the message or the delegation."""


class UnknownSession(JediError):
    """A reading came before its wrapped key. It can be tried again."""


class Replayed(JediError):
    """The reader has had this reading before, or has closed its session."""
