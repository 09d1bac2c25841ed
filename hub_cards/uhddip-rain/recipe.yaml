network: uhddip
config: {}
pretrained_encoder: false
steps: 1200
minutes: null
batch_size: 4
gradient_accumulation: 1
precision: auto
seed: 0
save_every: 500
validate_every: 1500
data:
  crop_size: 64
  degradations:
    paper-rain: 8.0
    clean: 1.0
  paired_share: 0.5
  resynthesis_share: 0.0
  zoom:
  - 0.6
  - 2.0
  span: null
  turn_share: 1.0
  recolour_share: 0.3
  texture_share: 0.0
  jitter_share: 0.0
  pool_megapixels: 60.0
  crops_per_sample: 24
  holdout: 4
optimizer:
  learning_rate: 0.003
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
