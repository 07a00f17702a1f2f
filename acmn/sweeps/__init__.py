"""W&B sweep files, run locally, and the reports that they end in."""
