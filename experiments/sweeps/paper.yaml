description: The paper's ablations, and those that test its mask and its two kinds of child
program: acmn
method: grid
metric: {name: validation/accuracy, goal: maximize}
command: ["${env}", "${program}", train, sort-of-clevr-paper, "${args}"]
parameters:
  train.seed: {values: [0, 1, 2]}
  model.ablation:
    values: [none, no-residual, dual-path, relocate, concat, no-mask, merged, swapped, per-height]
