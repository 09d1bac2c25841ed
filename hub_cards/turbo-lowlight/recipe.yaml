network: turbo
config:
  widths:
  - 48
  - 64
  - 96
  depths:
  - 1
  - 1
  - 2
  context_widths:
  - 96
  context_quantiles: 16
  context_size: 64
  context_grid: 4
pretrained_encoder: false
steps: 36126
minutes: 14.0
batch_size: 12
gradient_accumulation: 1
precision: auto
compile_blocks: []
cuda_graph: false
seed: 7
save_every: 1000
validate_every: 5000
data:
  crop_size: 80
  degradations:
    lowlight: 3.0
    well-exposed: 1.5
  paired_share: 0.45
  resynthesis_share: 0.15
  transplant_share: 0.0
  zoom:
  - 1.0
  - 4.0
  span: null
  turn_share: 0.25
  recolour_share: 0.3
  vivid_share: 0.5
  overcast_share: 0.0
  texture_share: 0.15
  deepen_blacks: false
  jitter_share: 0.3
  pool_megapixels: 400.0
  crops_per_sample: 256
  echo: 1
  echo_window: 256
  holdout: 10
optimizer:
  algorithm: muon
  learning_rate: 0.0012
  encoder_rate_share: 1.0
  betas:
  - 0.9
  - 0.99
  weight_decay: 0.05
  max_grad_norm: 0.5
  schedule: linear
  milestones: []
  warmup_steps: 200
  final_learning_rate: 0.0
  ema_decay: 0.998
losses:
  network: 1.0
  ms_ssim: 0.0
  perceptual: 0.0
  adversarial: 0.0
  adversarial_form: release
  perceptual_model: vgg16.tv_in1k
