"""Each node's place and routes over time, and how well the mesh holds together."""
