"""What the link budgets say of a scenario before it runs: reach, routes and capacity."""
