"""A run's tables as InfluxDB points: streamed while it goes, or exported afterwards."""

GRAFANA = "http://127.0.0.1:3000"  # where the Compose file serves it
