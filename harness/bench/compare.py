"""`measure: compare`: several sides do one task in turns, so that a machine's drift meets them all alike."""

import json
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial

from harness.bench import command, maestro, mpc, peers, tasks
from harness.bench.points import Comparison, Row, Side
from harness.bench.samples import Context, Sampler, summarise
from harness.engines.protocols import EMBEDDED, PROTOCOLS
from harness.support.errors import Error
from harness.support.paths import cache_directory


def _variables(side: Side, context: Context) -> dict[str, str]:
    """Python's bytecode is kept apart, so that a read-only checkout starts as quickly as any other."""
    variables = {"PYTHONPYCACHEPREFIX": str(cache_directory("python")), "PYTHONDONTWRITEBYTECODE": ""}
    if side.peer:
        variables["PYTHONPATH"] = str(peers.location(side.peer))
    return variables | {"XDG_STATE_HOME": str(context.scratch)}


def _command(task: tasks.Command, side: Side, context: Context) -> tuple[Sampler, Row]:
    """Also returns the kernel that an untimed run on the embedded engine reports."""
    point, (name, *_) = side.point, task.arguments
    run = partial(command.timed, context, variables=_variables(side, context))
    arguments, facts = [*task.arguments, "--allow-insecure", *side.flags], {}
    if name != "encrypt":
        run(["share", tasks.KEYS, f"--parties={point.parties}", "--out=shares", "--allow-insecure"])
        arguments += ["--shares=shares", f"--protocol={point.protocol}", f"--optimize={point.optimize}"]
        arguments += [f"--timeout={point.timeout}", *[f"--representation={point.representation}"] * (name == "decrypt")]
        if PROTOCOLS[point.protocol].engine == EMBEDDED:
            run([*arguments, "--stats=stats"])
            facts["kernel"] = json.loads((context.scratch / "stats").read_text()).get("kernel")

    def sample() -> Row:
        figures = run(arguments)
        task.check(context.scratch / "output")
        return figures

    return sample, facts


def _described(point: Comparison, side: Side) -> Row:
    row: Row = {"side": side.name, "peer": side.peer, "flags": " ".join(side.flags), "blocks": side.blocks}
    if side.maestro_protocol:
        model = maestro.threat_model(side.maestro_protocol)
        return row | {"maestro_protocol": side.maestro_protocol, "threat_model": model}
    engine = ("protocol", "parties", "representation", "optimize", "threat_model") * (point.task != "encrypt")
    return row | {key: side.point.parameters()[key] for key in engine}


def _summary(side: Side, samples: list[Row]) -> Row:
    """A limit on memory must hold in every run, so that figure is the largest."""
    row = summarise(samples)
    if row["peak_memory"]:
        row["peak_memory"] = max(sample["peak_memory"] for sample in samples)
    seconds = row.get("seconds_total") or row["seconds_latency"]
    row["records_per_second"] = None if side.maestro_protocol else side.point.batch / seconds
    return row | {"blocks_per_second": side.blocks and side.blocks / seconds}


@contextmanager
def _failing_alone(row: Row, context: Context) -> Iterator[None]:
    """Output that cannot even be parsed raises the built-in errors."""
    try:
        yield
    except (Error, OSError, ValueError, LookupError, TypeError) as error:
        context.log(f"{row['side']} failed:\n{traceback.format_exc()}")
        row |= {"status": "failed", "error": str(error) if isinstance(error, Error) else repr(error)}


def measure(point: Comparison, context: Context) -> list[Row]:
    rows = {side: _described(point, side) for side in point.sides}
    for side, row in rows.items():
        if side.peer and not peers.location(side.peer):
            row |= {"status": "skipped", "error": f"{peers.VARIABLES[side.peer]} is not set"}

    def remaining() -> list[Side]:
        return [side for side, row in rows.items() if "status" not in row]

    task = None if point.task == "engine" else tasks.prepare(point.task, point, context)
    samplers: dict[Side, Sampler] = {}
    samples: dict[Side, list[Row]] = {side: [] for side in point.sides}
    context.wait_for_turn()
    with ExitStack() as parties:
        for number, side in enumerate(remaining()):
            (own := replace(context, scratch=context.scratch / f"side-{number}")).scratch.mkdir()
            with _failing_alone(rows[side], context):
                if side.peer == "maestro" and (program := peers.location(side.peer)):
                    samplers[side] = partial(maestro.sample, program, side, own)
                elif task:
                    samplers[side], facts = _command(task, side, own)
                    rows[side] |= facts
                else:
                    samplers[side] = parties.enter_context(mpc.prepared(side.point, own))[0]
        for _ in range(point.repetitions):
            for side in remaining():
                with _failing_alone(rows[side], context):
                    samples[side].append(samplers[side]())
                    context.log(f"== {side.name}: {json.dumps(samples[side][-1])}")
    for side in remaining():
        rows[side] |= _summary(side, samples[side])
    return list(rows.values())
