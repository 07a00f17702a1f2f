# Your own images, questions and answers. Sizes and epochs follow the data.
data: {format: auto, answers: 3000}
image: {input: auto, height: null, width: null, stage: 3, pyramid: true, channels: 48}
model: {cell: 64, blocks: 0, dropout: 0.1}
train: {epochs: null, weight_decay: null, batch_size: 96, binding: 0.3}
