# Generated 75x75 images, and a small CNN trained from their pixels.
data: {format: sort-of-clevr}
image: {input: pixels, height: 72, width: 72}
model: {keep: 24}
train: {epochs: 3, batch_size: 200}
