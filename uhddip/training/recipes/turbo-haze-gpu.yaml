base: turbo-haze
steps: 60000
batch_size: 48
compile_blocks: [TurboForImageRestoration]
cuda_graph: true
save_every: 5000
validate_every: 20000
data:
  crop_size: 64
  echo: 6
optimizer:
  warmup_steps: 300
  ema_decay: 0.999
