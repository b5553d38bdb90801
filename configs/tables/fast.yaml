title: Time to accuracy on Market-1501
note: ResNet-50 with ImageNet weights, with no flip or re-ranking. The seconds include compilation.
data: {data.root: market1501}
columns: {rank-1: rank1, mAP: mAP, seconds: training_seconds}
rows:
  - name: FastReID, bag of tricks
    quoted: true
    paper: {rank-1: 94.4, mAP: 86.1}
  - name: Fast baseline
    config: baseline/market1501_fast
