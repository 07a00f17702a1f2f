# Episodes on Omniglot or on a folder of class folders, from pixels.
data: {format: auto}
head: {task: few-shot}
image: {input: pixels, height: null, width: null}
model: {variant: paper, embedding: 8, lstm: 8, cell: 96, blocks: 1, fusion: 256, state: 128}
episodes: {jitter: 0.15}
train: {epochs: 12}
