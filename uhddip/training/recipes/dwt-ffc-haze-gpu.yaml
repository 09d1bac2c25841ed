base: dwt-ffc-haze
steps: 1000000
minutes: 21
batch_size: 32
cuda_graph: true
save_every: 1000
validate_every: 4000
data:
  crop_size: 128
  echo: 3
optimizer:
  warmup_steps: 200
  ema_decay: 0.998
