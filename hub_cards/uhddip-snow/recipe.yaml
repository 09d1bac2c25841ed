network: uhddip
config: {}
pretrained_encoder: false
steps: 100000
minutes: 11.0
batch_size: 4
gradient_accumulation: 1
precision: auto
compile_blocks: []
cuda_graph: false
seed: 2
save_every: 500
validate_every: 100000
data:
  crop_size: 64
  degradations:
    paper-snow: 8.0
    clean: 1.0
  paired_share: 0.5
  resynthesis_share: 0.0
  transplant_share: 0.0
  zoom:
  - 0.6
  - 2.0
  span: null
  turn_share: 1.0
  recolour_share: 0.3
  overcast_share: 0.0
  texture_share: 0.0
  deepen_blacks: false
  jitter_share: 0.0
  pool_megapixels: 400.0
  crops_per_sample: 256
  echo: 1
  echo_window: 256
  holdout: 4
optimizer:
  algorithm: muon
  learning_rate: 0.0015
  encoder_rate_share: 1.0
  betas:
  - 0.9
  - 0.95
  weight_decay: 0.001
  max_grad_norm: 1.0
  schedule: linear
  milestones: []
  warmup_steps: 50
  final_learning_rate: 0.0
  ema_decay: 0.99
losses:
  network: 1.0
  ms_ssim: 0.0
  perceptual: 0.0
  adversarial: 0.0
  adversarial_form: release
  perceptual_model: vgg16.tv_in1k
