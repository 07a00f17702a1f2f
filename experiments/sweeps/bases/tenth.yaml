# A tenth of the training scenes.
preset: clevr-scenes
data: {fraction: 0.1}
train: {epochs: 10, validate_every: null}
