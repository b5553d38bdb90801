# The modified U-Net on LIP's grouped labels. The paper does not say how it trained its U-Net.
# For Table 2: data.classes=lip. To fine-tune on your own labels: parser_finetune.yaml.
base: parser_ccp.yaml
data: {size: [192, 88]}
augment: {blur: 0.25, colour: 0.2, tint: 0.05}
train: {steps: 30000, batch_size: 64}
