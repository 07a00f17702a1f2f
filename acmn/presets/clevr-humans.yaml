# Fine-tunes a CLEVR run, which --init names, on people's questions. On scenes, generated ones join them.
data: {format: clevr-humans, generated: 200, paraphrases: 0.15}
image: {input: scenes}
model: {maps: causal}
# A few dozen held-out questions would choose an early epoch by chance.
train: {epochs: 5, batch_size: 192, keep: last}
