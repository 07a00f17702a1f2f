# VQA-CP's files where they are, and otherwise any data set, re-split so that its priors change.
preset: table
data: {priors: changing}
