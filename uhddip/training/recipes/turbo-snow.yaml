# Data: clean photos. Start it from turbo-rain, with --init.
base: turbo-rain
steps: 16000
data:
  degradations: {paper-snow: 5, snow: 4, clean: 1.5}
  texture_share: 0.05
