"""CLEVR (Johnson et al. 2017) and the data sets that share its layout."""
