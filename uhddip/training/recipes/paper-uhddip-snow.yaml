# The UHDDIP paper's schedule. Data: UHD-Snow's training pairs, packed with their normal maps.
network: uhddip
config:
  normal_source: precomputed
steps: 500000
batch_size: 12
precision: "no"
save_every: 2000
validate_every: 10000
data:
  crop_size: 512
  holdout: 8
optimizer:
  learning_rate: 5.0e-4
  betas: [0.9, 0.99]
  weight_decay: 1.0e-3
  schedule: cosine
  final_learning_rate: 1.0e-7
