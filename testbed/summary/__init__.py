"""What a run's summary holds. Each figure is defined here once, with its unit and description."""
