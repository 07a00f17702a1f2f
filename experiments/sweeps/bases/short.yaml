# Few steps, so that differences have not yet closed.
preset: clevr-scenes
data: {fraction: 1, paraphrases: 0}
model: {maps: free, classifier: 256}
train: {epochs: 20, max_steps: 2000, validate_every: null, curriculum: 0, vector_rate: 1, warm_up: 0.03, overlap: false}
