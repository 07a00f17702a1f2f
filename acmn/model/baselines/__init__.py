"""Trunks that use no tree, on the same encoders, head and trainer."""
