"""What every answer stands on: the tables, the nodes' states over time, and the wording."""
