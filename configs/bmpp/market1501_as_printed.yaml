# RDN, parser, classification model and fine-tune, with every value as the paper prints it.
base: classifier_as_printed.yaml
model:
  type: bmpp:BMPP
parser:
  base: parser_as_printed.yaml
init:  # Whatever this stage does not set, it takes from the run around it.
  model:
    type: bmpp:Classifier
