"""Random analyses, and records for them."""

import struct

from mpc_programs.pipeline import clear
from mpc_programs.pipeline.records import Record
from mpc_programs.schemes import SCHEMES
from tests.analysis.support import forged

CLOCKS_GO_BACK = 1_792_890_000  # in Europe, on 25 October 2026
_TYPES = "u8", "i8", "u16", "i16", "u24", "i32", "u64", "i64", "f32"
_CONSTANTS = "0", "1", "2", "3", "7", "100", "0.5", "0.32", "12.25", "1e3"
_FLOATS = 0.0, -0.0, 0.5, 1.5, 2.5, -0.25, 0.05, 1e-42, 9.2e18, 1e30, float("inf"), float("nan")


def _field(rng, name):
    field = {"name": name, "type": rng.choice(_TYPES), "scale": rng.choice([1, 1, 0.1, 0.25, 10])}
    field |= {"order": "big"} if rng.random() < 0.3 else {}
    return field | ({"clamp": rng.choice([[0, 100], [-50, 50], [10, 10**6]])} if rng.random() < 0.3 else {})


def expression(rng, names, depth):
    if not depth or rng.random() < 0.15:
        return rng.choice(_CONSTANTS if rng.random() < 0.3 else names)
    a, b, c = (expression(rng, names, depth - 1) for _ in range(3))
    compare, small = rng.choice(["<", "<=", ">", ">=", "==", "!="]), rng.choice(["hour", "weekday", *_CONSTANTS])
    forms = f"{a} + {b}", f"{a} - {b} + {c}", f"-{a}", f"{a} * {small}", f"{a} / {rng.choice(['3', '-0.4'])}"
    forms += f"{a} {compare} {b}", f"{a} < {b} {compare} {c}", f"{a} and {b}", f"{a} or {b}", f"not {a}"
    forms += f"{a} if {b} {compare} {c} else {b}", f"abs({a})", f"min({a}, {b})", f"max({a}, {b}, {c})"
    return f"({rng.choice(forms)})"


def random_spec(rng):
    layout = [_field(rng, "x"), _field(rng, "y"), {"name": "wave", "type": "i8", "count": 3, "offset": 17}]
    spec = {"layout": layout, "message_bytes": 21, "min_devices": rng.choice([1, 1, 2, 3])}
    names = [
        "x",
        "x",
        "y",
        "wave[0]",
        "(wave[1] * wave[-1])",
        "(y * wave[2])",
        "max(wave)",
        "sum(wave)",
        "day",
        "month",
    ]
    if rng.random() < 0.4:
        spec["parameters"], names = [{"name": "p", "type": "i16", "scale": 0.01}], [*names, "p", "(p * x)"]
    spec["derive"] = {"v": expression(rng, names, 2), "u": expression(rng, [*names, "v"], 2)}
    one = ["sum({})", "mean({})", "min({})", "max({})", "count_above({}, 0.5)", "histogram({}, -9.5, 0, 1, 300)"]
    one += ["increase({})", "increase({})", "median({})", f"percentile({{}}, {rng.choice([0, 12.5, 95, 100])})"]
    two = [
        "variance({})",
        "stddev({})",
        "covariance({}, wave[0])",
        "correlation({}, wave[1])",
        "regression(wave[2], {})",
    ]
    spec["outputs"] = ["count", *(form.format(rng.choice("xyuv")) for form in rng.sample(one, 3))]
    spec["outputs"].append(rng.choice(two).format(rng.choice("xy")))
    window = {"window": rng.choice(["1h", "1d", "1w", "1mo", "1y"])}
    spec["group_by"] = rng.choice([[], [window], [window], ["day_of_week"], ["hour_of_day"], [window, "day_of_week"]])
    options = {
        "group_by": ["device"] * (spec["min_devices"] == 1) + spec["group_by"],
        "where": f"{expression(rng, names, 1)} or wave[0] > 0",
        "timezone": rng.choice(["Europe/Berlin", "America/St_Johns", "Australia/Lord_Howe"]),
        "time": "received",
        "min_group_size": 3,
        "max_per_device": rng.choice([1, 4, 9]),
    }
    return spec | {key: value for key, value in options.items() if rng.random() < 0.45}


def message(rng, analysis):
    data = bytearray(rng.randbytes(analysis.message_bytes))
    for field in analysis.fields:
        if field.type == "f32" and rng.random() < 0.9:
            value = rng.choice(_FLOATS) if rng.random() < 0.3 else rng.uniform(-1, 1) * 10 ** rng.randint(-2, 9)
            data[field.offset : field.offset + 4] = struct.pack(">f" if field.order == "big" else "<f", value)
        elif field.type != "f32" and rng.random() < 0.6:
            steps = rng.choice([field.lowest, field.highest, 0, 1, 2, 100])
            data[field.offset : field.offset + field.size] = steps.to_bytes(field.size, field.order, signed=steps < 0)
    return bytes(data)


def random_records(rng, analysis, keys, devices, count):
    """With forgeries, copies and reused nonces among them; and the device, time and message of those that count."""
    spread, received = rng.choice([2 * 3600, 3 * 86400, 90 * 86400]), analysis.time == "received"
    records, readings, used = [], [], set()
    for number in range(count):
        device, time = rng.choice(devices), CLOCKS_GO_BACK + spread // 20 * rng.randint(-20, 20)
        scheme, data = SCHEMES[keys.holders[device].scheme], message(rng, analysis)
        nonce = (rng.randrange(3) if rng.random() < 0.15 else number + 3).to_bytes(scheme.nonce_bytes)
        plain = Record(device, scheme.name, nonce, b"" if received else time.to_bytes(4), data)
        records.append((plain, time if received else None, genuine := rng.random() > 0.1))
        if genuine and (device, nonce) not in used:
            used.add((device, nonce))
            readings.append((device, time, data))
    protected = zip(clear.protect([plain for plain, *_ in records], keys.keys), records, strict=True)
    return [(each if good else forged(each))._replace(time=time) for each, (_, time, good) in protected], readings
