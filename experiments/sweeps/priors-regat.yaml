description: ReGAT, for the same --out as priors.yaml
program: acmn
method: grid
metric: {name: validation/accuracy, goal: maximize}
command: ["${env}", "${program}", train, experiments/sweeps/bases/priors.yaml, "${args}"]
parameters:
  train.seed: {values: [0, 1, 2]}
  model.regat: {value: true}
