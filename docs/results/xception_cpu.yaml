title: Xception from random weights
note: The classification model at 128 × 64, batch 16, on the same subset, with no enlargement or flip.
config: bmpp/classifier
data: {data.root: market1501}
set: ["model={weights: random, size: [128, 64]}", train.batch_size=16, upscale=none, test.flip=false]
columns: {rank-1: rank1, mAP: mAP}
rows:
  - {name: after 20 steps, set: [train.steps=20]}
  - {name: after 200 steps, set: [train.steps=200]}
