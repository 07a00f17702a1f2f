# Each model's changes to the clevr-scenes preset.
acmn: {}
# These two aim at 95% in the least time.
acmn-short:
  data.fraction: 0.1
  data.paraphrases: 0
  train.epochs: 8
  train.curriculum: 0.3
  train.warm_up: 0.03
mac-short:
  model.variant: mac
  model.fusion: 64
  text.layout: sequence
  data.fraction: 1
  data.paraphrases: 0
  train.epochs: 6
  train.lr: 0.006
  train.curriculum: 0.15
  train.validate_every: 300
mac:
  <<: &baseline
    model.classifier: 256
    data.fraction: 1
    train.curriculum: 0
    train.vector_rate: 1
    train.warm_up: 0.03
    train.overlap: false
    train.validate_every: 300
  model.variant: mac
  model.fusion: 64
  train.epochs: 5
  train.lr: 0.008
film:
  <<: *baseline
  model.variant: film
  model.fusion: 96
  model.lstm: 64
  data.paraphrases: 0
  train.epochs: 10
  train.lr: 0.005
  train.curriculum: 0.4
relation-network:
  <<: *baseline
  model.variant: relation-network
  model.fusion: 128
  model.lstm: 64
  data.paraphrases: 0
  train.epochs: 10
  train.lr: 0.005
  train.warm_up: 0.1
  train.curriculum: 0.4
cnn-lstm: {<<: *baseline, model.variant: cnn-lstm, train.epochs: 2}
question-only: {<<: *baseline, model.variant: question-only, train.epochs: 1}
