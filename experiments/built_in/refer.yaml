preset: refer
image: {input: open}
model: {cell: 64, dropout: 0.1}
train: {epochs: 5, weight_decay: 0.2}
