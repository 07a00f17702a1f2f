# Each model's changes to the clevr-scenes preset.
acmn: {}
acmn-short: {train.epochs: 3, train.lr: 0.004}
mac: {model.variant: mac, model.fusion: 64, model.depth: 4, train.epochs: 5, train.lr: 0.008}
film:
  model.variant: film
  model.fusion: 96
  model.lstm: 64
  data.paraphrases: 0
  train.epochs: 10
  train.lr: 0.005
  train.curriculum: 0.4
relation-network:
  model.variant: relation-network
  model.fusion: 128
  model.lstm: 64
  data.paraphrases: 0
  train.epochs: 10
  train.lr: 0.005
  train.warm_up: 0.1
  train.curriculum: 0.4
cnn-lstm: {model.variant: cnn-lstm, train.epochs: 2}
question-only: {model.variant: question-only, train.epochs: 1}
