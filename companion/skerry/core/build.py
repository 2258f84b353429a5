"""Builds the island's own C into `skerry.core._native`. Run by setup.py, from the repository's root."""

import os
import re
import runpy
import sys
from graphlib import TopologicalSorter
from pathlib import Path

from cffi import FFI

C_ROOTS = (Path("firmware/lib"), Path("protocol"))
LOCAL_INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)
DIRECTIVE = re.compile(r"^#(?!define \w+ +-?\d+\b).*", re.MULTILINE)

# By path, since the package cannot be imported before it is built.
MAVLINK_FOLDER = runpy.run_path("companion/skerry/core/mavlink_headers.py")["generate"]()

# Fused multiply-adds would round differently from the board. MSVC makes none for plain x86-64, and its
# /fp:strict refuses arithmetic in a static initialiser.
FLAGS = (
    ["/O2", "/fp:precise", "/std:c11", "/utf-8", f"/I{MAVLINK_FOLDER}"]
    if sys.platform == "win32"
    else ["-std=c11", "-O3", "-ffp-contract=off", f"-isystem{MAVLINK_FOLDER}"]
)
EXTRA_FLAGS = os.environ.get("SKERRY_CFLAGS", "").split()  # unlike CFLAGS, these come last and so win


def public_headers() -> dict[str, str]:
    """Each header's text by its include name. Those named *_private.h stay hidden from Python."""
    return {
        path.relative_to(root).as_posix(): path.read_text(encoding="utf-8")
        for root in C_ROOTS
        for path in sorted(root.rglob("*.h"))
        if not path.stem.endswith("_private")
    }


def declarations(headers: dict[str, str]) -> str:
    """The headers as one text that cffi can parse, each after those that it includes."""
    order = TopologicalSorter({name: LOCAL_INCLUDE.findall(text) for name, text in headers.items()})
    return "\n".join(DIRECTIVE.sub("", headers[name]) for name in order.static_order())


HEADERS = public_headers()
builder = FFI()
builder.cdef(declarations(HEADERS))
builder.set_source(
    "skerry.core._native",
    "\n".join(f'#include "{name}"' for name in HEADERS),
    sources=[str(path) for root in C_ROOTS for path in sorted(root.rglob("*.c"))],
    depends=[str(path) for root in C_ROOTS for path in root.rglob("*.h")],
    include_dirs=[str(root) for root in C_ROOTS],
    extra_compile_args=FLAGS + EXTRA_FLAGS,
    extra_link_args=EXTRA_FLAGS,
)
