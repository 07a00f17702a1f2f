# A listener: expressions generated from CLEVR's scenes, or RefCOCO's with boxes pooled from a ResNet-50.
data: {format: auto}
head: {task: refer}
image: {input: auto, height: null, width: null, stage: 3, pyramid: true, channels: 48}
train: {epochs: 3, batch_size: 128, binding: 1.0}
