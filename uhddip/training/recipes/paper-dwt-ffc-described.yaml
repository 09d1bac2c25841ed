# The same schedule, for the network and the adversarial loss as the paper's text describes them.
base: paper-dwt-ffc
config:
  num_ffc_blocks: 3
  share_ffc_blocks: false
  ffc_global_to_local: true
losses:
  adversarial_form: paper
