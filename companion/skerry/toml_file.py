"""Reads a TOML file into nested dataclasses, and says in one line what is wrong with it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from difflib import SequenceMatcher
from os.path import expanduser
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar, get_args, get_type_hints

import tomli
from pydantic import AfterValidator, ConfigDict, TypeAdapter, ValidationError, ValidationInfo

from skerry.errors import SkerryError

Schema = TypeVar("Schema")

MAX_BYTES = 1_000_000
LEAST_LIKENESS = 0.5
SLIPS = {
    "\u00a0": "That line has a no-break space, as web pages give. Type its spaces again.",
    "[“”„‘’]": 'That line has curly quotes. Type straight ones: "text".',  # noqa: RUF001
    "^```": "Remove the ``` lines that came with the text.",
    r"=\s*(#.*)?$": "Give the key a value, or remove the line.",
    r"=\s*-?\d+,\d": "Write decimals with a point: 0.5.",
    r"=\s*-?[\d.]+\s*[a-zA-Z°%]{1,3}\s*(#|$)": "Leave out the unit, which is in the key's name.",
    r"(?i)=\s*(true|false|yes|no|on|off)\s*(#|$)": "Write true or false, in lower case.",
}
STRICT_KEYS = ConfigDict(extra="forbid", allow_inf_nan=False)


def beside_file(path: str | Path, info: ValidationInfo) -> Path:
    """A relative path starts at the TOML file, wherever the program was started."""
    return Path(info.context or "") / expanduser(path)  # noqa: PTH111, as Path's raises on ~unknown


NearbyPath: TypeAlias = Annotated[Path, AfterValidator(beside_file)]


def read_toml(path: Path, schema: type[Schema]) -> Schema:
    """`schema` is a dataclass marked `@with_config(STRICT_KEYS)`."""
    if not path.is_file():
        raise SkerryError(f"{path} is not a file. Check the path.")
    if path.stat().st_size > MAX_BYTES:
        raise SkerryError(
            f"{path} is over {MAX_BYTES // 1000} kB, too large for a TOML file. Check the path."
        )
    try:
        table = tomli.loads(text := path.read_text(encoding="utf-8-sig"))
        adapter = TypeAdapter(schema)
        # pydantic takes true for the number 1. As a word, it still passes for a switch, but for no number.
        adapter.validate_python(_switches_as_words(table), context=path.parent)
        return adapter.validate_python(table, context=path.parent)
    except UnicodeDecodeError as error:
        raise SkerryError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except (tomli.TOMLDecodeError, RecursionError) as error:
        raise SkerryError(f"{path}: {error}. {_syntax_remedy(str(error), text)}") from error
    except ValidationError as error:
        # A mistyped key also shows as a missing one, and is the better thing to report.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "unexpected_keyword_argument")
        raise SkerryError(f"{path}: {_describe(fault, schema)}") from None
    except SkerryError as error:
        raise SkerryError(f"{path}: {error}") from error


def _switches_as_words(value: object) -> object:
    if isinstance(value, dict):
        return {key: _switches_as_words(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_switches_as_words, value))
    return str(value) if isinstance(value, bool) else value


def _syntax_remedy(error: str, text: str) -> str:
    if re.search("twice|overwrite", error):
        return "Each section and key may stand only once. Merge the two."
    number = re.search(r"line (\d+)", error)
    line = text.split("\n")[int(number[1]) - 1 if number else -1][:1000]
    usual = "Write key = value, with text in quotes and Windows paths in 'single quotes'."
    return next((remedy for slip, remedy in SLIPS.items() if re.search(slip, line)), usual)


def _describe(fault: Mapping[str, Any], schema: type) -> str:
    """It never repeats a value, which might hold a password."""
    key = tuple(part for part in fault["loc"] if isinstance(part, str) and part != "[key]")
    if fault["type"] == "unexpected_keyword_argument":
        likeness, best = max((_likeness(key, known), known) for known in _keys(schema))
        if likeness >= LEAST_LIKENESS:
            return f"{_name(key)} is unknown. Did you mean {_name(best)}?"
        siblings = ", ".join(known[-1] for known in _keys(schema) if known[:-1] == key[:-1])
        return f"{_name(key)} is unknown. Choose from: {siblings}."
    if fault["type"] == "missing" and isinstance(fault["loc"][-1], str):
        return f"{_name(key)} is missing. Add it."
    if fault["type"] == "dataclass_type":
        return f"{_name(key)} is a section. Begin it with the line [{'.'.join(key)}]."
    if fault["type"] in ("float_parsing", "int_parsing"):
        return f"{_name(key)} is wrong. Write a number."
    return f"{_name(key)} is wrong. {fault['msg'].removeprefix('Value error, ')}."


def _name(key: tuple[str, ...]) -> str:
    name = key[-1] if key[-1].isidentifier() else repr(key[-1])
    return f"{name} in [{'.'.join(key[:-1])}]" if len(key) > 1 else name


def _likeness(typed: tuple[str, ...], known: tuple[str, ...]) -> float:
    """The exact name in another section beats a like name in this one."""
    word = typed[-1].lower()[:100]
    likeness = SequenceMatcher(None, word, known[-1]).ratio()
    if word in known[-1].split("_"):
        likeness = max(likeness, 0.8)
    return likeness if typed[:-1] == known[:-1] else likeness - (0.05 if likeness == 1 else 0.3)


def _keys(schema: type) -> Iterator[tuple[str, ...]]:
    hints = get_type_hints(schema)
    for field in fields(schema):
        yield (field.name,)
        for kind in (hints[field.name], *get_args(hints[field.name])):
            if isinstance(kind, type) and is_dataclass(kind):
                yield from ((field.name, *key) for key in _keys(kind))
