network: turbo
config:
  widths:
  - 32
  - 48
  depths:
  - 1
  - 1
  context_widths:
  - 48
  - 64
  - 96
  - 128
  context_depths:
  - 2
  - 2
  - 1
  - 1
  context_pivot: 0.6
  context_local_contrast: true
pretrained_encoder: false
steps: 100000
minutes: 15.0
batch_size: 12
gradient_accumulation: 1
precision: auto
compile_blocks: []
cuda_graph: false
seed: 2
save_every: 1000
validate_every: 20000
data:
  crop_size: 48
  degradations:
    haze: 6.5
    far-haze: 2.8
    smoke: 2.3
    clean: 0.6
  paired_share: 0.3
  resynthesis_share: 0.55
  transplant_share: 0.3
  zoom:
  - 1.0
  - 4.0
  span: null
  turn_share: 0.25
  recolour_share: 0.7
  overcast_share: 0.0
  texture_share: 0.0
  deepen_blacks: true
  jitter_share: 0.8
  pool_megapixels: 400.0
  crops_per_sample: 256
  echo: 1
  echo_window: 256
  holdout: 5
optimizer:
  algorithm: muon
  learning_rate: 0.0006
  encoder_rate_share: 1.0
  betas:
  - 0.9
  - 0.99
  weight_decay: 0.05
  max_grad_norm: 0.5
  schedule: linear
  milestones: []
  warmup_steps: 100
  final_learning_rate: 0.0
  ema_decay: 0.998
losses:
  network: 1.0
  ms_ssim: 0.0
  perceptual: 0.0
  adversarial: 0.0
  adversarial_form: release
  perceptual_model: vgg16.tv_in1k
