base: uhddip-lowlight
steps: 12000
batch_size: 8
compile_blocks: [NAFBlock]
cuda_graph: true
save_every: 1000
validate_every: 4000
data:
  crop_size: 256
  span: [0.6, 1]
  pool_megapixels: 400
  crops_per_sample: 256
  echo: 2
optimizer:
  learning_rate: 2.0e-3
  betas: [0.9, 0.99]
  ema_decay: 0.995
