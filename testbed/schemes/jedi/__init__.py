"""JEDI as a scheme. See docs/jedi.md."""
