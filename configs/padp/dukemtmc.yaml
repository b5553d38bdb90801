# The input width follows the dataset's mean aspect ratio, so nothing else differs.
base: market1501.yaml
