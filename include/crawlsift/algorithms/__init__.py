"""Computation on values. Nothing here touches storage, a clock or the network."""
