# People's questions under changing priors, on an open input that is cheap enough for 140 runs on a CPU.
preset: vqa-cp
data: {format: vqa2, answers: 300, mirror: false}
image: {input: open, grid: 12, int8: true, boxes: 16}
train: {epochs: 3}
