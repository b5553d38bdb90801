title: BMPP's frozen stages on CCP, shrunk to two CPU cores
note: >-
  The RDN has 3 blocks of 3 layers, 16 wide, and trains for 1,500 steps. DeepLabv3+ stands on
  ResNet-18 at 128 × 64 and trains for 280 steps.
data: {data.root: ccp}
columns: {PSNR (dB): PSNR, bicubic (dB): PSNR_bicubic, pixel accuracy: pixel_accuracy, mIoU: mIoU}
rows:
  - name: RDN
    config: bmpp/rdn
    set:
      - "model={blocks: 3, layers: 3, growth: 16, width: 16}"
      - tiles.side=64
      - train.steps=1500
      - optimizer.lr=1e-3
  - name: DeepLabv3+, Adadelta at 0.001 as printed
    config: bmpp/parser_as_printed
    set: &small ["model={backbone: resnet18, size: [128, 64], width: 128}", train.steps=280]
  - {name: "DeepLabv3+, Adadelta at 1", config: bmpp/parser, set: *small}
