# The DWT-FFC paper's schedule, for the released XL network. Data: hazy pairs.
network: dwt-ffc
pretrained_encoder: true
# The paper gives 10,000 epochs and no batch size. This is 10,000 passes over its 40 challenge pairs at 8 a step;
# for other data, use 10,000 x pairs / batch_size.
steps: 50000
batch_size: 8
precision: "no"
data:
  crop_size: 384
  holdout: 2
  pool_megapixels: 1000
optimizer:
  learning_rate: 1.0e-4
  betas: [0.9, 0.999]
  schedule: halving
  milestones: [0.3, 0.5, 0.8]
losses:
  network: 1
  ms_ssim: 0.2
  perceptual: 0.01
  adversarial: 0.0005
