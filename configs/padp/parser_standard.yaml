# The standard U-Net of Table 2, with batch-norm like the modified one.
base: parser_lip.yaml
model: {width: 64, poolings: 4, residual_blocks: 0, padded: false}
train: {batch_size: 32, steps: 60000}
