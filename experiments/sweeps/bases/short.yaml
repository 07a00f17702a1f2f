# Few steps, so that differences have not yet closed.
preset: clevr-scenes
data: {paraphrases: 0}
model: {maps: free}
train: {epochs: 20, max_steps: 2000, validate_every: null}
