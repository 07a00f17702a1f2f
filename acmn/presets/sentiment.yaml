# Posts with a text and an image, cross-validated unless they come with their own splits.
data: {format: auto, folds: auto}
head: {task: sentiment}
text: {layout: content, encoder: FacebookAI/roberta-base}
clean: {links: true, handles: true, hashes: true, numbers: true}
image: {input: patches, backbone: google/siglip-base-patch16-224, height: 160, width: 160, patches: 5}
streams:
  clip_image: google/siglip-base-patch16-224
  text: FacebookAI/roberta-base
  tone: distilbert/distilbert-base-uncased-finetuned-sst-2-english
model: {blocks: 0, dropout: 0.3}
train: {epochs: 8, batch_size: 64, lr: 1.0e-3}
