# Data: clean photos. Start it from turbo-rain, with --init.
base: turbo-rain
steps: 25922
data:
  degradations: {paper-snow: 4.5, snow: 3.7, clean: 2.2}
  texture_share: 0.05
