# Data: clean photos.
network: turbo
steps: 26000
batch_size: 8
data:
  crop_size: 128
  degradations: {paper-rain: 4, rain: 5, clean: 1.5}
  zoom: [0.6, 4]
  recolour_share: 0.5
  texture_share: 0.12
  pool_megapixels: 400
  crops_per_sample: 256
  holdout: 6
optimizer:
  learning_rate: 1.5e-3
  schedule: linear
  warmup_steps: 200
  max_grad_norm: 0.3
  weight_decay: 0.01
  ema_decay: 0.998
