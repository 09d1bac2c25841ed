# Data: clean photos. The shipped weights had an earlier run at a rate of 1.5e-3, which suits a start from scratch.
network: turbo
steps: 23812
batch_size: 8
data:
  crop_size: 128
  degradations: {paper-rain: 4, rain: 3.5, downpour: 1, clean: 1.8}
  zoom: [0.6, 4]
  recolour_share: 0.5
  overcast_share: 0.2
  texture_share: 0.12
  pool_megapixels: 400
  crops_per_sample: 256
  holdout: 6
optimizer:
  learning_rate: 8.0e-4
  schedule: linear
  warmup_steps: 200
  max_grad_norm: 0.3
  weight_decay: 0.01
  ema_decay: 0.998
