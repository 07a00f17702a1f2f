description: The default variant on pixels, without presence
program: acmn
method: grid
metric: {name: validation/accuracy, goal: maximize}
command: ["${env}", "${program}", train, experiments/sweeps/bases/one-epoch.yaml, "${args}"]
parameters:
  train.seed: {values: [0, 1, 2]}
  model.ablation: {values: [none, no-presence]}
