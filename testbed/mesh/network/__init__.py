"""The controller's side of a mesh: gives the nodes their commands, and takes what they report."""

from testbed.mesh.network.network import Network

__all__ = ["Network"]
