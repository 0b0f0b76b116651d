"""One module for each kind of event. Each `EventKind` that is defined here is found by itself."""
