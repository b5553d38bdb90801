title: "PADP Table 2: parsing LIP's validation split"
data: {data.root: lip}
set: [data.classes=lip]
columns: {accuracy: pixel_accuracy, mean accuracy: mean_accuracy, mIoU: mIoU}
figures: [masks]
rows:
  - {name: SegNet, quoted: true, paper: {accuracy: 69.04, mean accuracy: 24.00, mIoU: 18.17}}
  - {name: FCN-8s, quoted: true, paper: {accuracy: 76.06, mean accuracy: 36.75, mIoU: 28.29}}
  - {name: DeepLabV2, quoted: true, paper: {accuracy: 82.66, mean accuracy: 51.67, mIoU: 41.64}}
  - {name: Attention, quoted: true, paper: {accuracy: 83.43, mean accuracy: 52.55, mIoU: 42.44}}
  - {name: DeepLabV2 + SSL, quoted: true, paper: {accuracy: 83.16, mean accuracy: 52.55, mIoU: 42.44}}
  - {name: Attention + SSL, quoted: true, paper: {accuracy: 84.36, mean accuracy: 54.94, mIoU: 44.73}}
  - name: Standard U-Net
    config: padp/parser_standard
    paper: {accuracy: 84.99, mean accuracy: 56.25, mIoU: 46.77}
  - name: Modified U-Net
    config: padp/parser_lip
    paper: {accuracy: 85.22, mean accuracy: 56.51, mIoU: 47.12}
