"""A mapping with fixed keys, defined as a frozen dataclass whose fields say how they are written."""

import dataclasses
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import MISSING, dataclass, field, replace
from functools import cache
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform

from testbed.errors import SetupError
from testbed.plugins import Group
from testbed.scenario.keys.shapes import Value, below, read_each, refusal
from testbed.scenario.syntax.named_files import without_files
from testbed.scenario.syntax.spelling import unknown
from testbed.scenario.syntax.tree import Item

T = TypeVar("T")

_REQUIRED: Any = MISSING


@dataclass(frozen=True)
class Key:
    name: str
    value: Value[Any]
    meaning: str  # in whole sentences, for the manual and for editors
    default: Any = None  # MISSING: the key is required
    is_stored: bool = True
    attribute: str = ""  # the field that it fills
    entry: str = ""  # its place within that field, if it shares it with other keys

    @property
    def is_required(self) -> bool:
        return self.default is MISSING

    def write(self, value: object) -> Any:
        """None if there is nothing to write."""
        return self.value.word_for_none if value is None else self.value.write(value)


def key(
    name: str,
    value: Value[T],
    meaning: str,
    *,
    default: T = _REQUIRED,
    default_factory: Callable[[], T] | None = None,
    is_derived: bool = False,
    is_stored: bool = True,
) -> T:
    """A field that the user writes as `name`. Without a default, the key is required.

    With `is_derived` it is not, because the loader then works the value out from other keys.
    A key that only steers loading has `is_stored=False`: it is neither compared nor written back.
    """
    shown_default = None if is_derived or default_factory else default
    defined = Key(name, value, meaning, shown_default, is_stored)
    initial: dict[str, Any] = (
        {"default_factory": default_factory} if default_factory else {"default": default}
    )
    return field(**initial, compare=is_stored, repr=is_stored, metadata={Key: defined})  # type: ignore[no-any-return]


def more_keys(find: Callable[[], Iterable[Key]], *, default_factory: Callable[[], Any] = dict) -> Any:
    """One field for several optional keys that are defined elsewhere, such as by plug-ins.

    `find` is called once, when the keys are first needed. The field is read as a dict of those that were
    written, by their names, or by their attributes if they are those of another `Keys`.
    """
    return field(default_factory=default_factory, hash=False, metadata={Key: find})


@dataclass(frozen=True)
class _Plugged:
    group: Group
    define: Callable[[str], Key]


def plugin_keys(group: Group, define: Callable[[str], Key]) -> Any:
    """One field for a key of each plug-in in `group`, read as a dict of those that were written.

    A plug-in is looked for, and its key defined, only where that key stands.
    """
    return field(default_factory=dict, hash=False, metadata={_Plugged: _Plugged(group, define)})


@dataclass_transform(frozen_default=True, field_specifiers=(key, more_keys, field))
class Keys:
    """Each subclass is a frozen dataclass. A field without `key` is filled in by whoever reads it."""

    kind: ClassVar[str] = ""  # what messages call this mapping; by default its title
    example: ClassVar[str] = "{key: value}"
    title: ClassVar[str]  # its heading in the manual; by default from the name of the class

    def __init_subclass__(cls, *, kw_only: bool = False) -> None:
        super().__init_subclass__()
        if "title" not in vars(cls):
            cls.title = re.sub(r"(?<=.)[A-Z]", lambda letter: f" {letter[0].lower()}", cls.__name__)
        dataclass(frozen=True, kw_only=kw_only)(cls)

    @classmethod
    @cache
    def defined_keys(cls) -> Mapping[str, Key]:
        """By the names under which they are written."""
        keys: dict[str, Key] = {}
        for own in dataclasses.fields(cls):  # type: ignore[arg-type]
            for defined in _keys_of(own):
                if keys.setdefault(defined.name, defined) is not defined:
                    raise TypeError(f"{cls.__name__} has two keys called {defined.name!r}")
        return keys

    @classmethod
    def keys_with_plugins(cls, names: Collection[str] | None = None) -> Mapping[str, Key]:
        """With the keys of the plug-ins that have one of `names`, or else of all that are installed."""
        keys = cls.defined_keys()
        if names is not None and all(name in keys for name in names):
            return keys
        keys = dict(keys)
        for attribute, plugged in cls._plugged().items():
            for name in plugged.group.names():
                if names is None and name in keys:
                    raise SetupError(f"{plugged.group[name]} needs another name: that is a {cls.kind} key")
                if name not in keys and (names is None or name in names):
                    keys[name] = replace(plugged.define(name), attribute=attribute, entry=name)
        return keys

    @classmethod
    @cache
    def _plugged(cls) -> Mapping[str, _Plugged]:
        fields = dataclasses.fields(cls)  # type: ignore[arg-type]
        return {own.name: own.metadata[_Plugged] for own in fields if _Plugged in own.metadata}

    @classmethod
    def read(cls, item: Item, context: str = "", **others: Any) -> Self:
        """`others` are further fields, and win over what is written. Messages call the item `context`."""
        return cls(**cls.given(item, context) | others)

    @classmethod
    def given(cls, item: Item, context: str = "", *, is_whole: bool = True) -> dict[str, Any]:
        """The values that are written, by attribute. Only a whole mapping needs its required keys."""
        if not (item.empty or isinstance(item.value, dict)):
            found = "a list" if isinstance(item.value, list) else repr(item.value)
            raise refusal(item, context, f"expected a mapping such as {cls.example}, not {found}")
        keys = cls.keys_with_plugins(item.entries)
        for name, part in item.entries.items():
            if name not in keys:
                installed = (each for plugged in cls._plugged().values() for each in plugged.group.names())
                what = f"{cls.kind or cls.title.lower()} key"
                raise refusal(part, context, unknown(what, name, [*keys, *installed]))
        written = {name: part for name, part in item.entries.items() if part.value is not None}
        parts = [(keys[name].value, part, below(context, name)) for name, part in written.items()]
        if is_whole:
            missing = (name for name in cls.required_keys() if name not in written)
            parts += [(_MISSING, item.at(name), below(context, name)) for name in missing]
        values: dict[str, Any] = {}
        for name, value in zip(written, read_each(parts), strict=True):
            if keys[name].entry:
                values.setdefault(keys[name].attribute, {})[keys[name].entry] = value
            else:
                values[keys[name].attribute] = value
        return values

    @classmethod
    @cache
    def required_keys(cls) -> tuple[str, ...]:
        return tuple(name for name, defined in cls.defined_keys().items() if defined.is_required)

    def write(self, *without: str) -> dict[str, Any]:
        """As a file would hold it, with every default spelt out, but for the keys named."""
        written = {}
        plugins = [name for attribute in self._plugged() for name in getattr(self, attribute)]
        for name, defined in self.keys_with_plugins(plugins).items():
            if defined.is_stored and name not in without:
                value = getattr(self, defined.attribute)
                if defined.entry and value is not None:
                    value = (value if isinstance(value, Mapping) else vars(value)).get(defined.entry)
                if (text := defined.write(value)) is not None:
                    written[name] = text
        return written


K = TypeVar("K", bound=Keys)


def section(keys: type[K]) -> Value[K]:
    """The value of a key that has keys of its own. A blank is a mapping without any."""
    return Value(keys.read, lambda value: value.write(), {"$ref": keys}, f"[{keys.title}]")


def layer(keys: type[Keys]) -> Value[Any]:
    """A section that is merged with others before it is read. It is checked, and stays an `Item`.

    The files that it names are not looked for yet, since a later layer may name others.
    """

    def check(item: Item, context: str) -> Item:
        keys.given(without_files(item), context, is_whole=False)
        return item

    whole = section(keys)
    return Value(check, whole.write, {**whole.schema, "required": []}, whole.shown)


def _keys_of(own: dataclasses.Field[Any]) -> list[Key]:
    defined = own.metadata.get(Key, tuple)
    if isinstance(defined, Key):
        return [replace(defined, attribute=own.name)]
    return [
        replace(
            each,
            default=None if each.is_required else each.default,
            attribute=own.name,
            entry=each.attribute or each.name,
        )
        for each in defined()
    ]


def _refuse_missing(item: Item, context: str) -> None:
    raise refusal(item, context, "is required")


_MISSING = Value(_refuse_missing, str, {})
