"""What comes before and after the measured time."""
