"""What Python knows of each chip: memory, powers and currents."""
