# Fine-tunes a CLEVR run, which --init names, on people's questions. On scenes, generated ones join them.
data: {format: clevr-humans, generated: 200, paraphrases: 0.15}
image: {input: scenes}
model: {maps: causal}
train: {epochs: 5, batch_size: 192}
