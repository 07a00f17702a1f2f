# Sort-of-CLEVR's objects as labelled boxes. In training, each type of question has the test's answers
# in only 3% of the cases where they would come up.
preset: sort-of-clevr
data: {priors: changing, leak: 0.03, train_images: 6000, paraphrases: 0}
image: {input: labels}
model: {maps: free, embedding: 24, lstm: 24, cell: 32, fusion: 48, state: 32, classifier: 64}
train: {epochs: 4, lr: 2.5e-3, batch_size: 200, per_image: null, vector_rate: 1, warm_up: 0.03, overlap: false}
