# CLEVR's images through a frozen ResNet-50, learnt from questions and answers alone.
data: {format: clevr, paraphrases: 0.25}
image: {input: backbone, height: 128, width: 192, stage: 2, channels: 64}
model: {maps: causal, keep: 32, merge: true, blocks: 2, cell: 64}
train: {epochs: 8, batch_size: 192, binding: 1.0}
