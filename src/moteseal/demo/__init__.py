"""Runs readings through the whole path: fleet, node firmware, gateway, key server and client."""

from moteseal.demo.demonstration import demonstrate, demonstrate_live, demonstrate_mesh

__all__ = ["demonstrate", "demonstrate_live", "demonstrate_mesh"]
