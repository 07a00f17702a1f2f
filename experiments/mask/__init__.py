"""A trial of the adversarial mask, on questions that need it."""
