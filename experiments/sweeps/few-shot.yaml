description: Every few-shot method, on a short schedule
program: acmn
method: grid
metric: {name: validation/accuracy, goal: maximize}
command: ["${env}", "${program}", train, few-shot, --data.path, "${envvar:DATA}", --train.epochs=2, "${args}"]
parameters:
  episodes.method:
    values: [prototypical, matching, siamese, relation, maml, memory, fine-tuning, hallucination]
