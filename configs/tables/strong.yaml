title: Strong recipes on Market-1501, clean and occluded
note: ResNet-50 at 256 × 128, with flip fusion and no re-ranking. All three get the same augmentation.
data: {data.root: market1501, parser.data.root: ccp}
columns: {rank-1: rank1, mAP: mAP, seconds: training_seconds}
rows:
  - name: FastReID SBS
    quoted: true
    paper: {rank-1: 95.4, mAP: 88.2}
  - name: Baseline
    config: baseline/market1501
  - name: PADP
    config: padp/market1501_strong
  - name: BMPP
    config: bmpp/market1501_strong
  - name: Baseline, occluded queries
    config: baseline/market1501
    evaluate: [test.occlude=true]
  - name: PADP, occluded queries
    config: padp/market1501_strong
    evaluate: [test.occlude=true]
  - name: BMPP, occluded queries
    config: bmpp/market1501_strong
    evaluate: [test.occlude=true]
