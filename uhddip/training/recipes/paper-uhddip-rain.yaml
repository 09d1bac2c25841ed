# The UHDDIP paper's schedule. Data: UHD-Rain's training pairs, packed with their normal maps.
base: paper-uhddip-snow
