"""Says why a word was not understood, and what was probably meant."""

import difflib
from collections.abc import Collection

from testbed.scenario.syntax.tree import Item

_MOST_LISTED = 20


def nearest(word: str, known: Collection[str], cutoff: float = 0.6) -> str | None:
    by_folded = {candidate.casefold(): candidate for candidate in known}
    matches = difflib.get_close_matches(word.casefold().strip(), by_folded, n=1, cutoff=cutoff)
    return by_folded[matches[0]] if matches else None


def unknown(kind: str, word: str, known: Collection[str]) -> str:
    """The cause to give for a `word` that is not among the `known` ones."""
    cause = f"unknown {kind} {word!r}"
    if "\N{NO-BREAK SPACE}" in word:
        return f"{cause}; it holds a no-break space, where YAML needs a plain one"
    for separator in ":= ":
        key, found, value = word.partition(separator)
        if found and key in known and kind.endswith("key"):
            return f"{cause}; did you mean '{key}: {value}', with a colon and a space?"
    guess = nearest(word, known)
    if guess is not None:
        return f"{cause}; did you mean {guess!r}?"
    if not known:
        return f"{cause}; there are none"
    listed = ", ".join(list(known)[:_MOST_LISTED])
    return f"{cause}; choose from {listed}{', ...' if len(known) > _MOST_LISTED else ''}"


def known_name(item: Item, kind: str, known: Collection[str], context: str) -> str:
    """The item's text, which must name one of the `known` things."""
    name = str(item.value)
    if name not in known:
        raise item.error(f"{context}: {unknown(kind, name, known)}")
    return name
