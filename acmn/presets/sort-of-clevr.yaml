# Generated 75x75 images, and a small CNN trained from their pixels.
data: {format: sort-of-clevr}
image: {input: pixels, height: 72, width: 72}
# Without residual blocks only a cell on an object can see it, so presence cannot drift off the objects.
model: {keep: 24, blocks: 0}
train: {epochs: 3, batch_size: 200}
