# Each model's changes to the clevr-scenes preset.
acmn: {}
acmn-short: {train.epochs: 3, train.lr: 0.004}
mac: {model.variant: mac, model.fusion: 64, model.depth: 4, train.epochs: 5, train.lr: 0.008}
film: {model.variant: film, model.fusion: 64, model.depth: 4, train.epochs: 6}
relation-network: {model.variant: relation-network, model.fusion: 64, model.depth: 3, train.epochs: 4}
cnn-lstm: {model.variant: cnn-lstm, train.epochs: 2}
question-only: {model.variant: question-only, train.epochs: 1}
