title: "PADP Section 5: BASE, ALIGN and ALIGN+DROP"
note: >-
  On DukeMTMC-reID the paper puts BASE almost 19 points of rank-1 below the others, and ALIGN
  1.37 below ALIGN+DROP. The parser is trained on CCP, in place of the paper's LIP and 300 labelled images.
data: {parser.data.root: ccp}
columns: {rank-1: rank1, mAP: mAP}
figures: [losses, cmc]
# The recipe's part weight of 2 makes up for Eq. 17's division, which ALIGN does not have.
rows:
  - name: Market-1501, BASE
    config: padp/market1501
    data: {data.root: market1501}
    set: [model.variant=base]
  - name: Market-1501, ALIGN
    config: padp/market1501
    data: {data.root: market1501}
    set: [model.variant=align]
    evaluate: [model.part_weight=1]
  - name: Market-1501, ALIGN+DROP
    config: padp/market1501
    data: {data.root: market1501}
    set: [model.variant=align+drop]
    paper: {rank-1: 88.95, mAP: 70.93}
  - name: DukeMTMC-reID, BASE
    config: padp/dukemtmc
    data: {data.root: dukemtmc}
    set: [model.variant=base]
  - name: DukeMTMC-reID, ALIGN
    config: padp/dukemtmc
    data: {data.root: dukemtmc}
    set: [model.variant=align]
    evaluate: [model.part_weight=1]
  - name: DukeMTMC-reID, ALIGN+DROP
    config: padp/dukemtmc
    data: {data.root: dukemtmc}
    set: [model.variant=align+drop]
    paper: {rank-1: 81.56, mAP: 64.55}
