# The same at Adadelta's usual rate, for ATR, LIP or CCP.
base: parser_as_printed.yaml
train: {steps: 20000}
optimizer: {lr: 1}
