"""Schemes of end-to-end encryption. See docs/schemes.md."""
