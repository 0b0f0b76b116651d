"""The journeys and losses of the built-in firmware's flows, which the air follows."""
