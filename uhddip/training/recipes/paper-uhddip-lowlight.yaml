# The UHDDIP paper's schedule. Data: UHD-LL's training pairs, packed with their normal maps.
base: paper-uhddip-snow
steps: 60000
