# CLEVR's questions over its scene annotations, so no images are needed.
# Parsing more questions would take longer than the training does.
data: {format: clevr, fraction: null, paraphrases: 0.25}
image: {input: scenes}
model: {maps: causal, classifier: 128}
train:
  epochs: null
  batch_size: 192
  binding: 1.0
  curriculum: 0.2
  # At higher rates, it can stay blind.
  vector_rate: 2
  warm_up: 0.05
  overlap: true
