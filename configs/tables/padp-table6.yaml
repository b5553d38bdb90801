title: "PADP Table 6: the share of images with a missing part"
note: Counted on query and gallery, by the area rule. The parser is trained on CCP, in place of the paper's LIP and 300 labelled images.
data: {parser.data.root: ccp}
columns: {head: missing.head, torso: missing.torso, lower body: missing.lower body}
rows:
  - name: Market-1501
    config: padp/market1501
    data: {data.root: market1501}
    paper: {head: 12.78, torso: 0.50, lower body: 0.65}
  - name: CUHK03
    config: padp/cuhk03
    data: {data.root: cuhk03}
    paper: {head: 0.77, torso: 0.01, lower body: 0.59}
  - name: DukeMTMC-reID
    config: padp/dukemtmc
    data: {data.root: dukemtmc}
    paper: {head: 2.59, torso: 0.03, lower body: 0.53}
