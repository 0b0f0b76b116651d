"""Finds schemes and services by their entry points. Each is imported only when something names it."""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from testbed.errors import SetupError, TestbedError

if TYPE_CHECKING:
    import click

T = TypeVar("T")

_OWN_PACKAGE = "mesh-testbed"
_NAME = re.compile(r"[a-z][a-z0-9_]*")  # it is a key in scenarios, and a part of a name in C


class Extension:
    """What schemes and services have in common. The entry point names a subclass, and gives it its name."""

    def __init__(self, name: str) -> None:
        self.name = name

    def command(self) -> "click.Command | None":
        """`testbed NAME`. Import it here, so that a run need not."""
        return None

    def builds(self) -> Mapping[str, Callable[[], object]]:
        """What `testbed doctor` prepares for it, by their titles."""
        return {}


@dataclass(frozen=True)
class Plugin:
    """An entry point, which nothing has to have imported."""

    kind: str
    name: str
    package: str
    version: str
    entry_point: EntryPoint = field(compare=False)

    def __str__(self) -> str:
        return f"the {self.kind} {self.name} of the package {self.package} {self.version}"

    @property
    def is_built_in(self) -> bool:
        return self.package == _OWN_PACKAGE

    @property
    def source(self) -> Path:
        """The outermost Python package that holds it, or its one file. It must have been loaded."""
        names = accumulate(self.entry_point.module.split("."), "{}.{}".format)
        file = next(
            Path(file) for name in names if (file := sys.modules[name].__file__)
        )  # a namespace has none
        return file.parent if file.stem == "__init__" else file

    def load(self, base: type[T]) -> T:
        """The one instance of the class that it names."""
        if not _NAME.fullmatch(self.name):
            raise SetupError(f"{self} needs a name of small letters, digits and _")
        found = _instance(self)
        if not isinstance(found, base):
            cause = f"{self.entry_point.value} is no subclass of {self.kind.capitalize()}"
            raise SetupError(f"{self} is broken: {cause}")
        return found

    @contextmanager
    def blamed(self, kind: type[TestbedError] = SetupError) -> Iterator[None]:
        """Whatever goes wrong inside is told in a line that names the package."""
        try:
            yield
        except TestbedError:
            raise
        except Exception as error:
            raise kind(f"{self} is broken: {type(error).__name__}: {error}") from error


@dataclass(frozen=True)
class Group:
    name: str
    kind: str

    def names(self) -> list[str]:
        return sorted(_installed(self))

    def __getitem__(self, name: str) -> Plugin:
        found = _installed(self).get(name, [])
        if not found:
            raise SetupError(f"no installed package has the {self.kind} {name}")
        if len(found) > 1:
            packages = " and ".join(sorted(f"{plugin.package} {plugin.version}" for plugin in found))
            raise SetupError(f"the packages {packages} each have a {self.kind} {name}. Uninstall one")
        return found[0]


SCHEMES = Group("testbed.schemes", "scheme")
SERVICES = Group("testbed.services", "service")
GROUPS = (SCHEMES, SERVICES)


def installed_plugins() -> tuple[Plugin, ...]:
    return tuple(group[name] for group in GROUPS for name in group.names())


@cache
def _installed(group: Group) -> dict[str, list[Plugin]]:
    found = defaultdict(list)
    for entry in entry_points(group=group.name):
        assert entry.dist
        metadata = entry.dist.metadata
        found[entry.name].append(Plugin(group.kind, entry.name, metadata["Name"], metadata["Version"], entry))
    return dict(found)


@cache
def _instance(plugin: Plugin) -> object:
    with plugin.blamed():
        named = plugin.entry_point.load()
        return named(plugin.name) if isinstance(named, type) and issubclass(named, Extension) else None
