"""Public data sets, downloaded from their makers."""
