"""How a key is defined: as one typed field, from which reading, writing, the schema and the manual follow."""

from testbed.scenario.keys.sections import Key, Keys, key, layer, more_keys, plugin_keys, section
from testbed.scenario.keys.shapes import Value

__all__ = ["Key", "Keys", "Value", "key", "layer", "more_keys", "plugin_keys", "section"]
