"""Run by the environment's Python: fails unless Torch really computes on the GPU."""

import sys


def main() -> None:
    import numpy as np
    import torch
    from torchvision.ops import nms

    if not torch.cuda.is_available():
        sys.exit(f"Torch {torch.__version__} in {torch.__path__[0]} finds no GPU.")
    ones = torch.from_numpy(np.ones((1, 1, 3, 3), np.float32)).cuda()  # NumPy 2 fails here
    total = torch.nn.functional.conv2d(ones, ones).cpu().numpy().item()  # cuDNN
    boxes = torch.tensor([[0.0, 0, 2, 2], [0, 0, 2, 2]]).cuda()
    kept = nms(boxes, torch.tensor([0.1, 0.9]).cuda(), 0.5).tolist()  # torchvision's own kernels
    if (total, kept) != (9, [1]):
        sys.exit("The GPU computed a wrong result.")
    print(f"Torch {torch.__version__} runs on {torch.cuda.get_device_name(0)}.")


if __name__ == "__main__":
    main()
