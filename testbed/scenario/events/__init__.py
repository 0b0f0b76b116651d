"""What can happen in a run: one module for each kind of event."""
