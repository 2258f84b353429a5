"""Weights on disk, as Ultralytics checkpoints."""

import copy
import io
import math
from pathlib import Path
from typing import Any

import numpy as np

from skerry.errors import SkerryError
from skerry.files import write_whole
from skerry.learn import needing_train_extra
from skerry.vision.network import STRIDE_PX

with needing_train_extra():
    import torch
    from ultralytics.nn.tasks import DetectionModel, torch_safe_load

    from skerry.learn.architecture import Cbam

WEIGHTS_FILE = "weights.pt"
DEFAULT_INPUT_SIZE_PX = 640


def load_checkpoint(path: Path) -> Any:
    """The network in an Ultralytics checkpoint. No code in the file is run."""
    if not path.is_file():
        raise SkerryError(f"The weights {path} do not exist. Check the path.")
    try:
        with torch.serialization.safe_globals([Cbam]):
            checkpoint, _ = torch_safe_load(str(path.resolve()), safe_only=True)
        network = checkpoint.get("ema") or checkpoint["model"]
    except Exception as error:  # Unpickling can raise anything.
        raise SkerryError(
            f"{path} is not an Ultralytics checkpoint. Give a .pt file from training."
        ) from error
    if type(network) is not DetectionModel:
        raise SkerryError(f"{path} is not a box detector. Give the weights of a detection model.")
    # Weights trained on larger inputs run at that size, as in Ultralytics. A smaller size was only a tile's.
    trained_px = np.max((checkpoint.get("train_args") or {}).get("imgsz", 0))
    loaded: Any = network.float().eval()
    loaded.input_size_px = max(DEFAULT_INPUT_SIZE_PX, math.ceil(trained_px / STRIDE_PX) * STRIDE_PX)
    return loaded


def save_checkpoint(network: Any, path: Path, input_size_px: int = DEFAULT_INPUT_SIZE_PX) -> None:
    """In Ultralytics' format, so that its tools open it too."""
    half = copy.deepcopy(network).cpu().half().to(memory_format=torch.contiguous_format)
    save_whole({"model": half, "train_args": {"task": "detect", "imgsz": input_size_px}}, path)


def save_whole(state: dict[str, Any], path: Path) -> None:
    packed = io.BytesIO()
    torch.save(state, packed)
    write_whole(path, packed.getvalue())
