# Posts with a text and an image, cross-validated unless they come with their own splits.
data: {format: auto, folds: auto}
head: {task: sentiment, readout: additive}
text: {layout: content, encoder: google/flan-t5-base}
clean: {links: true, handles: true, hashes: true, numbers: true}
image:
  input: auto
  grid: 12
  int8: true
  boxes: 8
  # Changing one of these makes the input patches.
  backbone: google/siglip-base-patch16-224
  height: 160
  width: 160
  patches: 5
streams:
  clip_image: google/siglip-base-patch16-224
  text: google/flan-t5-base
  tone: distilbert/distilbert-base-uncased-finetuned-sst-2-english
model: {blocks: 0, dropout: 0.3}
train: {epochs: null, batch_size: 64, lr: 1.0e-3}
