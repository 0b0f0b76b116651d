"""The library's public name. See docs/jedi.md."""

from testbed.schemes.jedi.crypto import *  # noqa: F403
from testbed.schemes.jedi.crypto import __all__ as __all__
