"""The page of a run: its data, its HTML and its scripts. It is served live, and saved as report.html."""
