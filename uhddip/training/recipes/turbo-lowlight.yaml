# Data: clean photos, and real dark pairs. From scratch, a rate of 2.0e-3 suits it.
network: turbo
config:
  widths: [48, 64, 96]
  depths: [1, 1, 2]
  context_widths: [96]
  context_quantiles: 16
  context_size: 64
  context_grid: 4
steps: 4583
batch_size: 12
data:
  crop_size: 80
  degradations: {lowlight: 3, well-exposed: 1.5}
  paired_share: 0.45
  resynthesis_share: 0.15
  zoom: [1, 4]
  turn_share: 0.25
  recolour_share: 0.3
  vivid_share: 0.5
  texture_share: 0.15
  jitter_share: 0.3
  pool_megapixels: 400
  crops_per_sample: 256
  holdout: 10
optimizer:
  algorithm: muon
  learning_rate: 1.2e-3
  schedule: linear
  warmup_steps: 200
  max_grad_norm: 0.5
  weight_decay: 0.05
  ema_decay: 0.998
