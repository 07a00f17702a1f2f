description: The default variant without each of its parts
program: acmn
method: grid
metric: {name: validation/accuracy, goal: maximize}
command: ["${env}", "${program}", train, experiments/sweeps/bases/short.yaml, --data.path, "${envvar:DATA}", "${args}"]
parameters:
  train.seed: {values: [0, 1, 2]}
  model.ablation: {values: [none, no-phrase, no-relate, no-count, no-gate, no-mask, no-residual]}
