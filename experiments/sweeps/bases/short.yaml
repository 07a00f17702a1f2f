# A third of the preset's steps, so that differences have not yet closed.
preset: clevr-scenes
train: {epochs: 20, max_steps: 2000, validate_every: null}
