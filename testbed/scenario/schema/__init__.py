"""The rules that span keys: what nodes and flows inherit, which names exist, and what fits together."""
