# A speaker. --init names its listener: a `refer` run with --text.layout sequence.
preset: refer
head: {task: speak}
text: {layout: sequence}
train: {epochs: 2, binding: 0}
