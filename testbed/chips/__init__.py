"""What Python knows of each chip, in one module for each: memory, clock, powers and currents."""
