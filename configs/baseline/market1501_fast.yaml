# FastReID's accuracy, soon: the strong baseline, shorter and with no flip at test.
base: market1501.yaml
train: {steps: 3600}
test: {flip: false}
