"""Lets gdb drive one emulated node."""
