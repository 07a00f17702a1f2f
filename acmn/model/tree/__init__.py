"""The tree network. Start at node.py, which is the paper's module; network.py runs it over the trees."""
