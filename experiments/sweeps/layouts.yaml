description: The parse against other arrangements of the same words
program: acmn
method: grid
metric: {name: validation/accuracy, goal: maximize}
command: ["${env}", "${program}", train, experiments/sweeps/bases/tenth.yaml, --data.path, "${envvar:DATA}", "${args}"]
parameters:
  train.seed: {values: [0, 1, 2]}
  text.layout: {values: [parse, unpruned, chain, flat, random]}
