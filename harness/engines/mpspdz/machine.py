"""One party's run on an MP-SPDZ machine: its inputs, its command line and its outputs."""

import re
import secrets
from pathlib import Path

import numpy as np

from harness.engines.job import Heartbeat, Job, Report
from harness.engines.mpspdz.bytecode import PROGRAM
from harness.engines.mpspdz.installation import Installation
from harness.engines.mpspdz.layouts import layout_of, own_layout, tuned_sacrifice
from harness.engines.mpspdz.log import failure, measure
from harness.engines.mpspdz.memory import Tuning, tuning_for
from harness.engines.mpspdz.process import execute
from harness.engines.mpspdz.workspace import HOSTS, workspace
from harness.engines.protocols import Protocol
from harness.engines.seat import Seat
from harness.formats.shares import ShareFile
from harness.support.errors import EngineError
from mpc_programs.circuit.ir.graph import Code
from mpc_programs.circuit.ir.packing import WORD, Planes, words_for
from mpc_programs.mpspdz.interface import (
    MAC_KEY_FILES,
    OUTPUT_FILES,
    PRINTED_ROW,
    PUBLIC_INPUT,
    SHARE_FILES,
    MachineFlag,
)
from mpc_programs.mpspdz.layout import DIGEST_BITS, Layout, element_input, private_input
from mpc_programs.mpspdz.request import PROGRAM_MARK, SEALING_MARK

_ROW = re.compile(PRINTED_ROW, re.MULTILINE)


def _inputs(
    job: Job, digest: bytes, layout: Layout, shares: ShareFile
) -> tuple[dict[str, bytes], bytes, dict[str, Planes]]:
    """Public input files, the private input in the order in which the program reads it, and this party's masks."""
    files, masks = {}, {}
    lines = [private_input(np.frombuffer(digest, np.uint64)[None], DIGEST_BITS)]
    public = layout.public_data(job.inputs, job.stop_after)
    if layout.has_public_input:
        files[PUBLIC_INPUT.format(party=shares.party)] = public.tobytes()
    elif shares.party in layout.public_data_sources:
        lines.append(private_input(public[None], WORD * len(public)))
    for op, _, _ in job.program.instructions():
        if op.code is Code.INPUT:
            planes = shares.planes(job.inputs.devices(op.source), op.size)
        elif op.code is Code.RANDOM:
            planes = np.frombuffer(secrets.token_bytes(8 * op.size * words_for(op.lanes)), np.uint64).reshape(
                op.size, -1
            )
            masks[op.label] = planes
        else:
            continue
        encode = element_input if op.field else private_input
        lines.append(encode(layout.padded(planes, op.lanes), layout.capacity[op.lanes]))
    return files, "".join(lines).encode(), {label: mask for label, mask in masks.items() if label}


def _outputs(layout: Layout, printed: bytes) -> dict[str, Planes]:
    rows = (np.frombuffer(bytes.fromhex(found[1].decode())[::-1], np.uint64) for found in _ROW.finditer(printed))
    outputs = {}
    for op, _, operands in layout.program.instructions():
        if op.code is Code.OUTPUT:
            try:
                outputs[op.label] = np.stack([next(rows)[: words_for(op.lanes)] for _ in operands[0].slots])
            except (StopIteration, ValueError):
                raise EngineError("MP-SPDZ's output is incomplete") from None
    return outputs


def _written(directory: Path) -> dict[str, bytes]:
    """The files of a user's program."""
    patterns = [*OUTPUT_FILES, *((SHARE_FILES, *MAC_KEY_FILES) if any(directory.glob(SHARE_FILES)) else ())]
    return {
        str(path.relative_to(directory)): path.read_bytes()
        for each in patterns
        for path in sorted(directory.glob(each))
    }


def _command(protocol: Protocol, seat: Seat, party: int, layout: Layout, tuning: Tuning) -> list[str]:
    command = [str(Installation.find().machine(protocol.name)), MachineFlag.PLAYER, str(party)]
    command += [MachineFlag.HOSTS, HOSTS, MachineFlag.OUTPUT, ".", MachineFlag.VERBOSE]
    command += [MachineFlag.OPTIONS, ",".join([MachineFlag.NO_MEMORY_OUTPUT, *tuning.options]), *protocol.flags]
    if len(protocol.parties) > 1:
        command += [MachineFlag.PARTIES, str(len(seat.addresses))]
    if protocol.honest_majority and not seat.identity:  # these insist on their own TLS, even inside our tunnel
        command.append(MachineFlag.UNENCRYPTED)
    return [*command, *layout.machine_flags, *tuning.flags, PROGRAM]


def run(protocol: Protocol, job: Job, seat: Seat, shares: ShareFile, heartbeat: Heartbeat) -> Report:
    """A machine prints opened values before it has checked them, so its output counts only if it exits with 0."""
    bytecode = job.executable.bytecode
    assert bytecode is not None
    layout = layout_of(protocol, job.program, shares.sharing.parties, bytecode.capacities, bytecode.has_own_program)
    sacrifice = tuned_sacrifice(protocol, job.program, bytecode.has_own_program)
    tuning = tuning_for(protocol, sacrifice, layout, job.stop_after) if sacrifice else Tuning()
    command = _command(protocol, seat, shares.party, layout, tuning)
    files, private, masks = _inputs(job, job.digest(protocol, shares.sharing), layout, shares)
    files |= {f"Programs/{name}": data for name, data in bytecode.files.items()}
    if job.sealing:
        sealing = own_layout(protocol, job.sealing[0], layout.parties)
        files[PUBLIC_INPUT.format(party=shares.party)] += sealing.public_data(job.sealing[1], None).tobytes()
    with workspace(seat, shares.party, files, private) as place:
        finished = execute(command, place, job.timeout, heartbeat, tuning.malloc)
        written = _written(place.directory) if bytecode.has_own_program and not finished.status else {}
    if finished.status:
        kind, reason = failure(finished.status, finished.output, finished.log)
        raise kind(f"MP-SPDZ aborted: {reason}").with_log(finished.log)
    measurement, until = measure(finished.log, layout.timers, protocol.preprocesses, job.stop_after)
    measurement.peak_memory = finished.peak_memory
    if job.stop_after:
        return Report({}, {}, measurement, finished.log, until)
    outputs = _outputs(layout, finished.output)
    kept = {}
    for label, mask in masks.items():
        masked = outputs.pop(label)
        kept[label] = mask ^ masked if shares.party == 0 else mask
    printed = finished.output.partition(f"{PROGRAM_MARK}\n".encode())[2]
    if job.sealing:
        printed, _, rest = printed.rpartition(f"{SEALING_MARK}\n".encode())
        outputs |= _outputs(sealing, rest)
    return Report(outputs, kept, measurement, finished.log, until, printed, files=written)
