"""A run's tables as InfluxDB points: streamed while it goes, or exported afterwards."""
