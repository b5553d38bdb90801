title: The fast recipe with covers, a batch of 128 and a growing resolution, on Market-1501
note: ResNet-50 with ImageNet weights, covers on 15% of the training images, and no re-ranking. Milder is a rate of 7e-4 and a weight decay of 5e-4.
config: baseline/market1501_fast
data: {data.root: market1501}
set: [augment.occlude=0.15, "train={steps: 3600, batch_size: 128, scales: [0.5, 0.75, 1]}"]
columns: {rank-1: rank1, mAP: mAP, seconds: training_seconds}
rows:
  - {name: "3,600 steps, no flip"}
  - {name: "6,000 steps, flip", set: &longer [train.steps=6000, test.flip=true]}
  - {name: "6,000 steps, flip, occluded queries", set: *longer, evaluate: [test.occlude=true]}
  - {name: "Milder, 3,600 steps, no flip", set: [&milder "optimizer={lr: 7e-4, weight_decay: 5e-4}"]}
  - {name: "Milder, 6,000 steps, flip", set: [*milder, train.steps=6000, test.flip=true]}
