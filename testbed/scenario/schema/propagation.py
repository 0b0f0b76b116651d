"""Resolves `propagation`, and knows which keys each model uses."""

from typing import Any

from testbed.scenario.model import Propagation
from testbed.scenario.syntax.tree import Item

_LOG_DISTANCE_KEYS = ("exponent", "reference_loss")
_MODEL_KEYS = {
    "log-distance": (*_LOG_DISTANCE_KEYS, "fading"),
    "friis": ("fading",),
    "indoor": ("building", "room", "floor_height", "wall_loss", "fading"),
    "rayleigh": _LOG_DISTANCE_KEYS,
    "nakagami": (*_LOG_DISTANCE_KEYS, "m"),
}
_FADING_MODELS = ("rayleigh", "nakagami")  # short for log-distance with that fading


def resolve_propagation(item: Item) -> Propagation:
    values = Propagation.given(item, "propagation")
    model = values.get("model", Propagation.model)
    used = _used_keys(model, values.get("fading"))
    for key, entry in item.entries.items():
        if key not in used and entry.value is not None:
            if key == "m" and model not in _FADING_MODELS:
                raise entry.error("propagation.m: needs `fading: nakagami`")
            owner = next(other for other, keys in _MODEL_KEYS.items() if key in keys)
            raise entry.error(f"propagation.{key}: the model {model} does not use it; {owner} does")
    if model in _FADING_MODELS:
        values |= {"model": "log-distance", "fading": model}
    return Propagation(**values)


def dump_propagation(propagation: Propagation) -> dict[str, Any]:
    used = _used_keys(propagation.model, propagation.fading)
    return {key: value for key, value in propagation.write().items() if key in used}


def make_way_for_model(root: Item, model: Item) -> Item:
    """Drops the keys that `model` does not use, so that a scenario or --set can change the model alone."""
    below = root.at("propagation")
    if model.empty or not below.entries:
        return root
    chosen = Propagation.read(Item({"model": model}, model.origin), "propagation").model
    used = _used_keys(chosen, Propagation.read(below, "propagation").fading)
    kept = {key: entry for key, entry in below.entries.items() if key in used}
    return root.with_entries({"propagation": Item(kept, below.origin)})


def _used_keys(model: str, fading: str | None) -> set[str]:
    used = {"model", "shadowing", *_MODEL_KEYS[model]}
    return used | {"m"} if "fading" in used and fading == "nakagami" else used
