"""The syntax of a spec, `name:option=value,...`, and of a grid of them. No plugin is loaded here."""

import re
from collections.abc import Mapping
from decimal import Decimal
from itertools import accumulate, product
from typing import NamedTuple

from ngstore.errors import SpecError
from ngstore.runtime.registry import IN_FILE

MAX_GRID_POINTS = 10_000
_NUMBER = r"\d{1,18}(?:\.\d+)?"
_RANGE = re.compile(rf"(?P<stem>\D*)(?P<first>{_NUMBER})\.\.(?P<last>{_NUMBER})(?:/(?P<step>{_NUMBER}))?")


class Point(NamedTuple):
    classifier: str
    options: dict[str, str]


def read(spec: str) -> tuple[str, dict[str, str]]:
    """Split a spec into its name and its options, whose values stay as they are written."""
    spec = spec.strip()
    # A colon within parentheses belongs to an inner grid.
    outer = _without_parentheses(spec)
    end = in_file.end() if (in_file := IN_FILE.match(outer)) else len(outer.partition(":")[0])
    name, rest = spec[:end], spec[end + 1 :]
    options: dict[str, str] = {}
    for setting in split(rest, ","):
        option, equals, value = (part.strip() for part in setting.partition("="))
        option = option.replace("-", "_")
        if not equals or not option:
            raise SpecError(f"'{setting}' in '{spec}' is not option=value, as in profile:n=5,length=1000")
        if option in options:
            raise SpecError(f"'{spec}' gives the option '{option}' twice")
        options[option] = value
    return name.strip(), options


def _without_parentheses(text: str) -> str:
    """Replace each character within parentheses by a space."""
    depths = accumulate((character == "(") - (character == ")") for character in text)
    return "".join(" " if depth > 0 else character for character, depth in zip(text, depths, strict=True))


def write(name: str, options: Mapping[str, str]) -> str:
    """Join a name and its options into a spec."""
    settings = ",".join(f"{option}={value}" for option, value in options.items())
    return f"{name}:{settings}" if settings else name


def split(text: str, separator: str) -> list[str]:
    """Split a text at the separators that stand outside parentheses."""
    parts, depth = [""], 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if character == separator and not depth:
            parts.append("")
        else:
            parts[-1] += character
    if depth:
        raise SpecError(f"the parentheses in '{text}' do not match")
    return [part.strip() for part in parts if part.strip()]


def grid(spec: str) -> list[Point]:
    """List the points of a grid such as `profile:n=3..5,measure=a|b` or `weighted|(knn:k=1|3)`."""
    heads, options = read(spec)
    axes = {option: _choices(value) for option, value in options.items()}
    points: list[Point] = []
    for head in split(heads, "|"):
        for name, own in grid(head[1:-1]) if head[0] + head[-1] == "()" else [Point(head, {})]:
            for values in product(*axes.values()):
                if len(points) == MAX_GRID_POINTS:
                    raise SpecError(f"'{spec}' has more than {MAX_GRID_POINTS:,} points")
                points.append(Point(name, dict(zip(axes, values, strict=True)) | own))
    if not points:
        raise SpecError(f"'{spec}' has no points: name a classifier, and write a range as low..high")
    return points


def _choices(value: str) -> list[str]:
    """List the values of one option in a grid, with alternatives and ranges expanded."""
    choices: list[str] = []
    for part in split(value, "|") or [""]:
        match = _RANGE.fullmatch(part)
        choices += [match["stem"] + number for number in _numbers(match)] if match else [part]
    return list(dict.fromkeys(choices))


def _numbers(written: re.Match[str]) -> list[str]:
    """List the numbers of a range that `_RANGE` has matched."""
    first, last, step = (Decimal(written[part] or 1) for part in ("first", "last", "step"))
    if not step or (not written["step"] and (first % 1 or last % 1)):
        raise SpecError(f"the range '{written[0]}' needs a step above 0, as in 0.1..0.5/0.1")
    count = min(int((last - first) / step) + 1, MAX_GRID_POINTS + 1) if last >= first else 0
    return [f"{(first + step * place).normalize():f}" for place in range(count)]
