"""The open-vocabulary input: a detector's boxes, in spaces that they share with text."""
