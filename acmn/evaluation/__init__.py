"""Scoring a run, checking its pictures, and writing its predictions."""
