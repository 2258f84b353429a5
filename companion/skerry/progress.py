"""The bar that a command shows on a terminal once it has run for a while."""

from typing import NoReturn

from tqdm import tqdm

FORMAT = "{percentage:3.0f}% |{bar}| {remaining} left{postfix}"
DELAY_S = 1  # starting up takes about as long again


def progress_bar(total: float, subject: str = "") -> "tqdm[NoReturn]":
    return tqdm(
        total=total, postfix=subject, bar_format=FORMAT, delay=DELAY_S, miniters=0, leave=False, disable=None
    )
