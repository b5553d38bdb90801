base: strong.yaml
model:
  type: reidkit:Baseline
