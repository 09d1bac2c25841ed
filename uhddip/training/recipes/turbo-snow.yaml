# Data: clean photos. Start it from turbo-rain, with --init.
base: turbo-rain
steps: 10962
batch_size: 12
data:
  degradations: {paper-snow: 4.5, snow: 3.7, clean: 2.8}
  texture_share: 0.05
optimizer:
  algorithm: muon
  learning_rate: 1.0e-3
  weight_decay: 0.03
