# Episodes on Omniglot or on a folder of class folders, from pixels.
data: {format: auto}
head: {task: few-shot}
image: {input: drawings, height: null, width: null}
model: {variant: paper, embedding: 8, lstm: 8, cell: 96, blocks: 2, fusion: 256, state: 128}
episodes: {ways: 160, jitter: 0.08, warp: 0.12, mirror: true}
train: {epochs: 12, lr: 4.0e-3}
