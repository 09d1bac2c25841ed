"""LPIPS with AlexNet, from its authors' package."""

import numpy as np
import torch


class Lpips:
    def __init__(self, device: torch.device) -> None:
        try:
            from lpips import LPIPS
        except ImportError as error:
            raise ValueError("LPIPS needs its package: pip install lpips") from error
        try:
            self.network = LPIPS(net="alex", verbose=False).to(device)
        except OSError as error:
            raise ValueError(f"LPIPS could not download torchvision's AlexNet weights ({error})") from error
        self.device = device

    @torch.inference_mode()
    def __call__(self, result: np.ndarray, target: np.ndarray) -> float:
        if min(target.shape[:2]) < 32:
            raise ValueError("LPIPS needs pictures of at least 32x32")
        pictures = (torch.from_numpy(picture).permute(2, 0, 1)[None].to(self.device) for picture in (result, target))
        return float(self.network(*pictures, normalize=True))
