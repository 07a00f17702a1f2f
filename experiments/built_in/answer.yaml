preset: table
data: {answers: 1500, generated: 0}
image: {input: open, boxes: 32}
model: {embedding: 96, lstm: 64, state: 96}
train: {epochs: 6, batch_size: 128}
