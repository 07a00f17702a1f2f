# The paper's equations at the widths of the authors' release, on 1024x14x14 features.
data: {format: clevr}
image: {input: backbone, height: 224, width: 224, stage: 3}
model: {variant: paper, embedding: 300, lstm: 1024, cell: 128, blocks: 2, fusion: 2048, state: 256, classifier: 1024}
train: {epochs: 9, batch_size: 32, optimizer: adamw, lr: 9.0e-5, weight_decay: 0}
