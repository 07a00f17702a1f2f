# A short default run, so that differences have not yet closed.
preset: sort-of-clevr
data: {paraphrases: 0}
model: {maps: free, embedding: 48, lstm: 48, classifier: 256}
train: {epochs: 1, batch_size: 200, per_image: null, vector_rate: 1, warm_up: 0.03, overlap: false}
