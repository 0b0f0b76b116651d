"""The files in which vendors ship firmware. Each format gives the pieces that a programmer would write."""
