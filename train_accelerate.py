"""accelerate launch train_accelerate.py --recipe uhddip-snow --data SHARDS --output DIR"""

from uhddip.cli.train import main

if __name__ == "__main__":
    raise SystemExit(main())
