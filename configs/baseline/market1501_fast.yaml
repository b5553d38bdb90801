# A starting point for the shortest time to 86.1 mAP. It has not been run or tuned on a GPU.
base: market1501.yaml
augment: {occlude: 0}
train: {steps: 4000, batch_size: 128, average: 0.02, compile: true}
optimizer: {lr: 7e-4}
test: {flip: false}
