"""Events: what happens to a mesh during a run. Each kind is one module of `kinds`."""
