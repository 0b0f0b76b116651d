"""The keys of a scenario, and the rules between them."""
