# Boxes whose labels are misread at times, under priors that change. Small enough to train in seconds.
preset: sort-of-clevr
data: {format: shifted-looks, train_images: 4000, test_images: 500, paraphrases: 0}
image: {input: labels}
model: {maps: free, embedding: 24, lstm: 24, cell: 48, state: 48, classifier: 64}
train: {epochs: 2, batch_size: 256, lr: 8.0e-3, binding: 1.0, per_image: null, vector_rate: 1, warm_up: 0.03, overlap: false}
