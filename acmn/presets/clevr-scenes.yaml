# CLEVR's questions over its scene annotations, so no images are needed.
data: {format: clevr, paraphrases: 0.25}
image: {input: scenes}
model: {maps: causal}
train: {epochs: null, batch_size: 192, binding: 1.0, validate_every: 300}
