"""The journeys and losses of flows whose ends tell nothing of their packets, from the capture alone."""
