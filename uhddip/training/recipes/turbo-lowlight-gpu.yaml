base: turbo-lowlight
steps: 60000
batch_size: 32
compile_blocks: [TurboForImageRestoration]
cuda_graph: true
save_every: 5000
validate_every: 20000
data:
  crop_size: 128
  echo: 4
optimizer:
  warmup_steps: 300
  ema_decay: 0.999
