# A starting point for the shortest time to 86.1 mAP. It has not been run or tuned on a GPU.
base: market1501.yaml
augment: {occlude: 0}
train: {steps: 4500, batch_size: 128, scales: [0.5, 0.75, 1], average: 0.02}
optimizer: {lr: 7e-4}
test: {flip: false}
