# VQA v2 as released, through a frozen ResNet-50 or with --image.regions.
preset: table
data: {format: vqa2}
