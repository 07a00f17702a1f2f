preset: table
data: {answers: 1500, mirror: false}
image: {input: open, boxes: 32}
model: {embedding: 96, lstm: 64, state: 96}
train: {epochs: 3, batch_size: 128, weight_decay: 0.3}
