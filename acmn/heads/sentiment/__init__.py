"""Classifying posts: a text with an image."""
