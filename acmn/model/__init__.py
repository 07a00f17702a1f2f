"""The network. Every shape in the project is written with these axis names:

images    distinct images in a batch        examples  questions in a batch
texts     distinct texts in a batch         words     positions in a text
nodes     tree nodes                        slots     the most nodes that one image has in a level
cells     grid cells or regions             rows, columns  of a grid
heads     parallel queries of one node      channels  of an input, or of a node's evidence maps
width     a feature vector                  xy        a position
references  the answers that earn an example credit
ways, shots, queries  an episode's classes, and its labelled and unlabelled examples
"""
