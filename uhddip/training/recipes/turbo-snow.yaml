# Data: clean photos. The shipped weights grew out of a trained network with turbo-rain's depths, given with --init.
base: turbo-rain
config:
  depths: [2, 2, 4]
steps: 15535
batch_size: 12
data:
  degradations: {paper-snow: 4.5, snow: 3.7, clean: 2.8}
  texture_share: 0.05
optimizer:
  algorithm: muon
  learning_rate: 1.3e-3
  weight_decay: 0.03
