# The paper's equations on Sort-of-CLEVR. They have no way to compare two cells, so the encoder must.
preset: sort-of-clevr
data: {paraphrases: 0}
model: {variant: paper, presence: true, context: 2, embedding: 24, lstm: 24, cell: 32, fusion: 48, state: 32, classifier: 64}
train: {epochs: 4, batch_size: 200, per_image: null, vector_rate: 1, warm_up: 0.03, overlap: false}
