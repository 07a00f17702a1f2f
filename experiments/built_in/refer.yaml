preset: refer
image: {input: open, boxes: 32}
model: {cell: 64, dropout: 0.1}
train: {epochs: 5}
