description: With AdamW in place of Muon, for the same --out as additions.yaml
program: acmn
method: grid
metric: {name: validation/accuracy, goal: maximize}
command: ["${env}", "${program}", train, experiments/sweeps/bases/short.yaml, --data.path, "${envvar:DATA}", "${args}"]
parameters:
  train.seed: {values: [0, 1, 2]}
  train.optimizer: {value: adamw}
