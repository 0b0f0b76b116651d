"""The base of the written forms, and the step from pydantic's errors to messages with a place."""

from collections.abc import Mapping
from functools import cache
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError, WrapValidator, model_validator
from pydantic_core import ErrorDetails

from testbed.errors import InputError
from testbed.scenario.schema.fields import read_choice
from testbed.scenario.syntax.spelling import unknown
from testbed.scenario.syntax.tree import Item

_MOST_ERRORS = 5
_CAUSES = {
    "missing": "is required",
    "dict_type": "expected names with their keys, as `name: {key: value}`",
    "list_type": "expected a list",
    "tuple_type": "expected a list, such as [a, b]",
}


class BadKeyError(ValueError):
    """Raised for a mapping, but to be reported at the line of one of its keys."""

    def __init__(self, key: str, cause: str) -> None:
        super().__init__(cause)
        self.key = key


class Form(BaseModel):
    """A mapping as it is written. Fields have the resolved model's names, and the keys as aliases."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    kind: ClassVar[str]  # what messages call this mapping
    example: ClassVar[str] = "{key: value}"
    sections: ClassVar[tuple[str, ...]] = ()  # the keys that may be left blank

    @classmethod
    @cache
    def written_keys(cls) -> tuple[str, ...]:
        return tuple(field.alias or name for name, field in cls.model_fields.items())

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, written: object) -> dict[str, object]:
        if written is None or written == "":
            return {}
        keys = cls.written_keys()
        if not isinstance(written, dict):
            found = "a list" if isinstance(written, list) else repr(written)
            raise ValueError(f"expected a mapping such as {cls.example}, not {found}")
        for key in written:
            if key not in keys:
                raise BadKeyError(key, unknown(f"{cls.kind} key", key, keys))
        return {
            key: value
            for key, value in written.items()
            if value is not None and not (value == "" and key in cls.sections)
        }

    @classmethod
    def read(cls, item: Item, *key_path: str) -> Self:
        """Validates an item. Messages say that it is at `key_path`."""
        try:
            return cls.model_validate(item.plain())
        except ValidationError as failure:
            messages = (_message(error, item, key_path) for error in failure.errors()[:_MOST_ERRORS])
            raise InputError("\n".join(messages)) from None

    @classmethod
    def write(cls, values: Mapping[str, Any], *without: str) -> dict[str, Any]:
        """The written form of those resolved values that have a field here, and are not None."""
        given = {
            name: value
            for name, value in values.items()
            if name in cls.model_fields and name not in without and value is not None
        }
        return cls.model_construct(**given).model_dump(mode="json", by_alias=True, exclude_unset=True)

    def given(self, *without: str) -> dict[str, Any]:
        """The fields that were written, so that the resolved model alone holds the defaults."""
        return {name: getattr(self, name) for name in self.model_fields_set if name not in without}


def or_word(kind: str, literal: Any, form: type[Form]) -> WrapValidator:
    """Lets a word stand in a mapping's place. A union would put its branches' names into error paths."""

    def read(value: object, read_mapping: Any) -> Any:
        if value == "":
            raise ValueError("has no value")
        return read_choice(kind, value, literal.__args__) if isinstance(value, str) else read_mapping(value)

    return WrapValidator(read, json_schema_input_type=literal | form)


def _message(error: ErrorDetails, root: Item, key_path: tuple[str, ...]) -> str:
    location = error["loc"]
    raised = error.get("ctx", {}).get("error")
    item = root.at(*(part for part in location if part != "[key]"))
    if isinstance(raised, BadKeyError):
        item = item.at(raised.key)
    if location[-1:] == ("[key]",):
        location = location[:-2]
    cause = str(raised) if raised else _CAUSES.get(error["type"], error["msg"])
    context = ".".join(map(str, (*key_path, *location)))
    return f"{item.origin}: {context}: {cause}" if context else f"{item.origin}: {cause}"
