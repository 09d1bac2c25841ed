# Data: clean photos, indoor ones too, and real hazy pairs. From scratch, a rate of 1.0e-3 suits it.
network: turbo
config:
  widths: [32, 48]
  depths: [1, 1]
  context_widths: [48, 64, 96, 128]
  context_depths: [2, 2, 1, 1]
  context_pivot: 0.6
  context_local_contrast: true
steps: 1753
batch_size: 12
data:
  crop_size: 48
  degradations: {haze: 6.5, far-haze: 2.8, smoke: 2.3, clean: 0.6}
  paired_share: 0.3
  resynthesis_share: 0.55
  transplant_share: 0.3
  zoom: [1, 4]
  turn_share: 0.25
  recolour_share: 0.7
  deepen_blacks: true
  jitter_share: 0.8
  pool_megapixels: 400
  crops_per_sample: 256
  holdout: 5
optimizer:
  algorithm: muon
  learning_rate: 6.0e-4
  schedule: linear
  warmup_steps: 100
  max_grad_norm: 0.5
  weight_decay: 0.05
  ema_decay: 0.998
