description: Every remedy against language priors, at its own strength
program: acmn
method: grid
metric: {name: validation/accuracy, goal: maximize}
command: ["${env}", "${program}", train, experiments/sweeps/bases/priors.yaml, "${args}"]
parameters:
  train.seed: {values: [0, 1, 2]}
  head.remedy:
    values: [none, advreg, grl, rubi, rubi-log, rubi-standardised, product-of-experts, learned-mixin,
             learned-mixin-h, focal, lpf, gge, rmfe, reweight, semantic, zero-target, randimg, ssl, css,
             css-tree, mutant, hint, hint-random, scr, scr-random, sar]
