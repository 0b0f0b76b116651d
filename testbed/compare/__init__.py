"""Sets runs side by side: a sweep's points, their means over seeds, and the change between two sets."""
