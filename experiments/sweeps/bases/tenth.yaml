# A tenth of the training scenes.
preset: clevr-scenes
data: {fraction: 0.1, paraphrases: 0}
model: {maps: free}
train: {epochs: 10, validate_every: null}
