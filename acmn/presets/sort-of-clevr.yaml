# Generated 75x75 images, and a small CNN trained from their pixels.
data: {format: sort-of-clevr, paraphrases: 0.6}
text: {nominals: true}
image: {input: pixels, height: 72, width: 72}
# Left to choose its cells, the model can learn to say "circle" by dropping the circles, and never recover.
model: {maps: causal, keep: 20, keep_by: novelty, blocks: 0, embedding: 32, lstm: 32, classifier: 128}
# At twice these rates, it can stay blind.
train: {epochs: 4, batch_size: 300, per_image: 10, vector_rate: 2, warm_up: 0.06, overlap: true}
