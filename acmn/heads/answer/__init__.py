"""Question answering, and teaching it new answers. Its debiasing methods are in ../priors."""
