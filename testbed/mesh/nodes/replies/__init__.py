"""Holds what consoles answer against what `console` events expect."""
