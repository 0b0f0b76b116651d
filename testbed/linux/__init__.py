"""The host as the server: Linux programs reach the mesh through a TUN device."""
