# Data: clean photos. Start it from uhddip-snow, with --init.
base: uhddip-snow
steps: 1200
data:
  degradations: {paper-rain: 8, clean: 1}
