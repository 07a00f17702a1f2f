"""Scenes of blocks in CLEVR's manner, and model-labelled questions with the ideas that people use."""
