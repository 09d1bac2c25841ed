network: turbo
config:
  depths:
  - 2
  - 2
  - 4
pretrained_encoder: false
steps: 100000
minutes: 122.0
batch_size: 12
gradient_accumulation: 1
precision: auto
compile_blocks: []
cuda_graph: false
seed: 31
save_every: 1000
validate_every: 5000
data:
  crop_size: 128
  degradations:
    paper-snow: 4.5
    snow: 3.7
    clean: 2.8
  paired_share: 0.5
  resynthesis_share: 0.0
  transplant_share: 0.0
  zoom:
  - 0.6
  - 4.0
  span: null
  turn_share: 1.0
  recolour_share: 0.5
  overcast_share: 0.2
  texture_share: 0.05
  deepen_blacks: false
  jitter_share: 0.0
  pool_megapixels: 400.0
  crops_per_sample: 256
  echo: 1
  echo_window: 256
  holdout: 6
optimizer:
  algorithm: muon
  learning_rate: 0.0013
  encoder_rate_share: 1.0
  betas:
  - 0.9
  - 0.99
  weight_decay: 0.03
  max_grad_norm: 0.3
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
