description: The same number of steps on more and more of the scenes
program: acmn
method: grid
metric: {name: validation/accuracy, goal: maximize}
command: ["${env}", "${program}", train, experiments/sweeps/bases/short.yaml, --data.path, "${envvar:DATA}", "${args}"]
parameters:
  train.seed: {values: [0, 1, 2]}
  data.fraction: {values: [1.0, 0.3, 0.1]}
  text.layout: {values: [parse, chain]}
