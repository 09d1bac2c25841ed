# Data: clean photos, and real dark pairs.
base: turbo-haze
config:
  context_widths: [32, 48, 64]
  context_depths: [1, 1, 1]
  context_size: 64
  context_grid: 4
  context_pivot: 0
steps: 9000
data:
  crop_size: 80
  degradations: {lowlight: 3, well-exposed: 1}
  paired_share: 0.45
  resynthesis_share: 0.15
  recolour_share: 0.4
  jitter_share: 0.4
  holdout: 10
