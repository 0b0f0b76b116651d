"""What the entry point names. The library is slow to load, so only what needs it imports it."""

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING

from testbed.schemes import Authority, Rotations, Scheme
from testbed.schemes.jedi.figures import JediFigures
from testbed.schemes.jedi.keys import Jedi, JediSealing
from testbed.schemes.jedi.revoke import Revoke

if TYPE_CHECKING:
    import click


class JediScheme(Scheme[Jedi, JediSealing]):
    meaning = "The rotations and grants for flows that are sealed with [JEDI](jedi.md)."
    settings = Jedi
    sealing = JediSealing
    event_kinds = (Revoke,)
    figures = JediFigures

    def principals(self, settings: Jedi, sealing: JediSealing) -> Iterable[str]:
        return (grant.to for grant in settings.grants)

    def rotations(self, settings: Jedi, sealing: JediSealing, clock: datetime) -> Rotations | None:
        return None if sealing.aes_only else settings.rotations(clock)

    def authority(self) -> type[Authority[Jedi, JediSealing]]:
        from testbed.schemes.jedi.authority import JediAuthority

        return JediAuthority

    def command(self) -> "click.Command":
        from testbed.schemes.jedi.command import jedi

        return jedi

    def builds(self) -> Mapping[str, Callable[[], object]]:
        from testbed.schemes.jedi.build import host_library

        return {"the JEDI library": host_library}
