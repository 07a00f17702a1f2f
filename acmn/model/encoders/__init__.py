"""Encoders turn words into node vectors, and each kind of image input into `Cells`."""
