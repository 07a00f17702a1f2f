"""The network. Every shape in the project is written with these axis names:

images      distinct images in a batch
examples    questions in a batch
texts       distinct texts in a batch
words       positions in a text
nodes       tree nodes
children    the nodes one level further down
slots       the most nodes that one image has in a level
cells       grid cells or regions
rows        of a grid, with its columns
heads       parallel queries of one node
channels    of an input, or of a node's evidence maps
width       a feature vector
xy          a position, from -1 to 1
answers     the classes that a head chooses among
references  the answers that earn an example credit
ways        an episode's classes, each with labelled shots and unlabelled queries
"""
