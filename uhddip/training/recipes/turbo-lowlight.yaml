# Data: clean photos, and real dark pairs.
base: turbo-haze
config:
  widths: [48, 64, 96]
  depths: [1, 1, 2]
  context_widths: [32, 64, 96]
  context_depths: [1, 1, 2]
  context_size: 64
  context_grid: 4
  context_pivot: 0
  context_local_contrast: false
steps: 16000
validate_every: 2500
data:
  crop_size: 80
  degradations: {lowlight: 3, well-exposed: 1}
  paired_share: 0.45
  resynthesis_share: 0.15
  transplant_share: 0
  recolour_share: 0.4
  deepen_blacks: false
  jitter_share: 0.3
  holdout: 10
optimizer:
  algorithm: adamw
  learning_rate: 1.0e-3
  warmup_steps: 200
