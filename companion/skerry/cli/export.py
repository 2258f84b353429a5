"""`skerry export`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from skerry.errors import SkerryError
from skerry.files import write_whole
from skerry.learn import needing_train_extra


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model", type=Path, help="a model folder, .onnx or .pt (default: the bundled model)"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.onnx", help="a new file")
    parser.add_argument("--fp16", action="store_true", help="for TensorRT; checked against FP32 first")
    parser.add_argument("--photo", type=Path, help="what to check it on (default: a generated picture)")


def run(arguments: Namespace) -> int:
    if arguments.out.suffix.lower() != ".onnx" or arguments.out.exists():
        raise SkerryError(f"{arguments.out} is not a new .onnx file. Give another --out.")
    if arguments.photo and not arguments.fp16:
        raise SkerryError("--photo is what FP16 is checked on. Add --fp16, or leave it out.")
    with needing_train_extra():
        import onnx

        from skerry.capture.photos import read_photo
        from skerry.learn.checkpoints import load_checkpoint
        from skerry.learn.export import export_onnx
        from skerry.learn.half_check import check_half
        from skerry.vision.gpu.half import in_half_precision
        from skerry.vision.gpu.known_answer import trial_picture
        from skerry.vision.model import BUNDLED_MODEL, NETWORK_FILE, load_model

    source = arguments.model or BUNDLED_MODEL
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        if source.suffix.lower() == ".pt":
            export_onnx(load_checkpoint(source), source := Path(folder) / NETWORK_FILE)
        load_model(source, "cpu")  # says what is wrong with one that Skerry could not use
        network = onnx.load(source / NETWORK_FILE if source.is_dir() else source)
    if arguments.fp16:
        full, network = network, in_half_precision(network)
        picture = read_photo(arguments.photo) if arguments.photo else trial_picture()
        score_error, box_error_px = check_half(full, network, picture)
        print(
            f"FP16 is within {score_error:.4f} of FP32's scores, and {box_error_px:.2f} px of its surest boxes."
        )
    write_whole(arguments.out, network.SerializeToString())
    print(f"Wrote {arguments.out}.")
    return 0
