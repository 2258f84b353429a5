"""Chooses the engine. One that was chosen and fails is an error: the CPU never stands in unasked."""

from pathlib import Path

from skerry.errors import SkerryError
from skerry.vision.engine import Engine
from skerry.vision.openvino_engine import OpenVinoEngine, StillsEngine
from skerry.vision.settings import ENGINE_NAMES

JETSON_RELEASE_FILE = Path("/etc/nv_tegra_release")


def open_engine(onnx_path: Path, name: str) -> Engine:
    if name not in ENGINE_NAMES:
        raise SkerryError(f"There is no engine named {name!r}. Choose from {', '.join(ENGINE_NAMES)}.")
    on_cpu = OpenVinoEngine(onnx_path)
    if name == "cpu" or (name == "auto" and not JETSON_RELEASE_FILE.exists()):
        return on_cpu
    try:
        from skerry.vision.gpu.engine import TensorRtEngine

        return TensorRtEngine(onnx_path, on_cpu)
    except SkerryError:
        raise
    except (ImportError, RuntimeError, TypeError) as error:  # How the bindings say that a library is missing.
        raise SkerryError(
            f"TensorRT cannot start ({error}). On a Jetson, run companion/deploy/install.sh; elsewhere, install "
            "tensorrt, cuda-bindings and onnx. Or choose the cpu engine, which is far slower."
        ) from error


def for_stills(engine: Engine) -> Engine:
    return StillsEngine(engine) if isinstance(engine, OpenVinoEngine) else engine
