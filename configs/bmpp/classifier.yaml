base: classifier_as_printed.yaml
optimizer: {lr: 2e-4}
