# Generated scenes, with questions whose trees are deep.
data: {format: blocks, train_images: 3000, test_images: 200}
image: {input: scenes}
model: {maps: causal}
train: {epochs: 8, batch_size: 192, binding: 1.0}
