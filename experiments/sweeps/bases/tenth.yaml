# A tenth of the training scenes.
preset: clevr-scenes
data: {fraction: 0.1, paraphrases: 0}
model: {maps: free, classifier: 256}
train: {epochs: 10, validate_every: null, curriculum: 0, vector_rate: 1, warm_up: 0.03, overlap: false}
