"""Shows results. Nothing that runs a mesh imports a view."""
