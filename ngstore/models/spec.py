"""The syntax of a spec, `name:option=value,...`, and of a grid of them. No plugin is loaded here."""

import re
from collections.abc import Mapping
from itertools import product

from ngstore.errors import SpecError
from ngstore.registry import IN_FILE

MAX_GRID_POINTS = 10_000
_RANGE = re.compile(r"(?P<stem>[^\d]*)(?P<first>\d+)\.\.(?P<last>\d+)")


def read(spec: str) -> tuple[str, dict[str, str]]:
    """A spec's name, and its options as they are written."""
    spec = spec.strip()
    in_file = IN_FILE.match(spec)
    name, rest = (in_file[0], spec[in_file.end() + 1 :]) if in_file else spec.partition(":")[::2]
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


def write(name: str, options: Mapping[str, str]) -> str:
    settings = ",".join(f"{option}={value}" for option, value in options.items())
    return f"{name}:{settings}" if settings else name


def split(text: str, separator: str) -> list[str]:
    """The parts between the separators that stand outside parentheses."""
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


def grid(spec: str) -> list[tuple[str, dict[str, str]]]:
    """Each point of `profile:n=3..5,measure=a|b`: its spec, and the values of the options that vary."""
    name, options = read(spec)
    axes = {"classifier": split(name, "|")} | {option: _choices(value) for option, value in options.items()}
    points: list[tuple[str, dict[str, str]]] = []
    for values in product(*axes.values()):
        if len(points) == MAX_GRID_POINTS:
            raise SpecError(f"'{spec}' has more than {MAX_GRID_POINTS:,} points")
        point = dict(zip(axes, values, strict=True))
        varying = {option: value for option, value in point.items() if len(axes[option]) > 1}
        points.append((write(point.pop("classifier"), point), varying))
    if not points:
        raise SpecError(f"'{spec}' has no points: name a classifier, and write a range as low..high")
    return points


def _choices(value: str) -> list[str]:
    choices: list[str] = []
    for part in split(value, "|") or [""]:
        if match := _RANGE.fullmatch(part):
            numbers = range(int(match["first"]), int(match["last"]) + 1)[: MAX_GRID_POINTS + 1]
            choices += [f"{match['stem']}{number}" for number in numbers]
        else:
            choices.append(part)
    return list(dict.fromkeys(choices))
