"""What an analysis should give: its file read afresh, and worked out by Python on fractions."""

import ast
import math
import statistics
import struct
from collections import defaultdict
from datetime import datetime, timedelta
from fractions import Fraction
from functools import cache
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

_FLOAT_STEPS = 1 << 63


class _Exactly(ast.NodeTransformer):
    def visit_Constant(self, node):
        return ast.Call(ast.Name("Fraction", ast.Load()), [ast.Constant(repr(node.value))], [])

    def visit_Subscript(self, node):
        return node


@cache
def _compiled(text):
    return compile(ast.fix_missing_locations(_Exactly().visit(ast.parse(text, mode="eval"))), "", "eval")


def evaluate(text, names):
    return Fraction(eval(_compiled(text), {"Fraction": Fraction}, names))


def _stored(field, data):
    scale, order = Fraction(str(field.get("scale", 1))), field.get("order", "little")
    if field["type"] == "f32":
        (number,) = struct.unpack(">f" if order == "big" else "<f", data)
        if not math.isfinite(number) or abs(steps := round(Fraction(number) / scale)) >= _FLOAT_STEPS:
            return None
    else:
        steps = int.from_bytes(data, order, signed=field["type"][0] == "i")
    low, high = (Fraction(str(bound)) for bound in field.get("clamp", [steps * scale] * 2))
    return min(max(steps * scale, low), high)


def unpacked(fields, message):
    """None if a value is no number."""
    names, end = {}, 0
    for field in fields:
        size, start = int(field["type"][1:]) // 8, field.get("offset", end)
        end = start + size * field.get("count", 1)
        values = [_stored(field, message[at : at + size]) for at in range(start, end, size)]
        if None in values:
            return None
        names[field["name"]] = values if "count" in field else values[0]
    return names


def _label(spec, device, local):
    words, parts = [], spec.get("group_by", [])
    midnight = local.replace(hour=0, minute=0, second=0, fold=0)
    starts = {
        "1h": local.replace(minute=0, second=0),
        "1d": midnight,
        "1w": midnight - timedelta(days=local.weekday()),
        "1mo": midnight.replace(day=1),
        "1y": midnight.replace(month=1, day=1),
    }
    words += [device] * ("device" in parts)
    words += [starts[part["window"]].isoformat().replace("+00:00", "Z") for part in parts if isinstance(part, dict)]
    words += [local.strftime("%a")] * ("day_of_week" in parts) + [local.strftime("%Hh")] * ("hour_of_day" in parts)
    return " ".join(words)


def _covariance(xs, ys):
    x, y = statistics.mean(xs), statistics.mean(ys)
    return sum((a - x) * (b - y) for a, b in zip(xs, ys, strict=True)) / (len(xs) - 1) if len(xs) > 1 else None


def _output(text, rows):
    if text == "count":
        return len(rows)
    call = ast.parse(text, mode="eval").body
    function, (xs, *others) = call.func.id, ([evaluate(ast.unparse(a), row) for row in rows] for a in call.args)
    bounds, ys = [column[0] for column in others], others[0] if others else xs
    match function:
        case "sum" | "min" | "max" | "mean":
            return {"sum": sum, "min": min, "max": max, "mean": statistics.mean}[function](xs)
        case "median" | "percentile":
            return sorted(xs)[math.floor((len(xs) - 1) * (bounds[0] if bounds else Fraction(50)) / 100)]
        case "count_above":
            return sum(x > bounds[0] for x in xs)
        case "histogram":
            return [sum(low <= x < high for x in xs) for low, high in pairwise(bounds)]
        case "increase":
            series = defaultdict(list)
            for row, x in zip(rows, xs, strict=True):
                series[row["_device"]].append((row["_time"], x))
            return sum(max(points)[1] - min(points)[1] for points in series.values())
    both, first, second = _covariance(xs, ys), _covariance(xs, xs), _covariance(ys, ys)
    if function in ("variance", "covariance") or both is None:
        return both
    if function == "stddev":
        return pytest.approx(math.sqrt(both), rel=1e-15, abs=0)
    if function == "correlation":
        return pytest.approx(both / math.sqrt(first * second), rel=1e-15, abs=0) if first and second else None
    if not second:
        return None
    return {
        "slope": float(both / second),
        "intercept": float(statistics.mean(xs) - both / second * statistics.mean(ys)),
    }


class _Nearest:
    """Equal to the exact value, or to the float that is nearest to it."""

    def __init__(self, value):
        self._value = value

    def __eq__(self, other):
        return other == (self._value if isinstance(other, int) else float(self._value))

    def __repr__(self):
        return repr(float(self._value))


def expected(spec, readings, parameters=b""):
    """The groups that are released. `readings` has the device, time and message of each record that counts."""
    groups, secrets = defaultdict(lambda: defaultdict(list)), unpacked(spec.get("parameters", []), parameters)
    for device, time, message in sorted(readings, key=lambda reading: reading[1]):
        local = datetime.fromtimestamp(time, ZoneInfo(spec.get("timezone", "UTC")))
        clock = {"hour": local.hour, "weekday": local.weekday(), "day": local.day, "month": local.month}
        values = unpacked(spec["layout"], message)
        row = values and {name: Fraction(value) for name, value in clock.items()} | values | secrets
        groups[_label(spec, device, local)][device].append(row and row | {"_device": device, "_time": time})
    results = {}
    for label, devices in groups.items():
        rows = [row for own in devices.values() for row in own[: spec.get("max_per_device")] if row]
        for row in rows:
            for name, text in spec.get("derive", {}).items():
                row[name] = evaluate(text, row)
        rows = [row for row in rows if evaluate(spec.get("where", "1"), row)]
        if len(rows) >= spec.get("min_group_size", 1) and len({row["_device"] for row in rows}) >= spec["min_devices"]:
            values = {text: _output(text, rows) for text in spec["outputs"]}
            results[label] = {text: _Nearest(x) if isinstance(x, Fraction) else x for text, x in values.items()}
    return results
