"""What every program does first: the parties compare digests, and load the public data into clear memory."""

from collections.abc import Callable, Iterable
from typing import Any

from mpc_programs.circuit.ir.packing import WORD, words_for
from mpc_programs.mpspdz.compiler import (
    access_words,
    bit,
    bit_types,
    instructions,
    library,
    regint,
    types,
)
from mpc_programs.mpspdz.layout import ABORT_MARK, DIGEST_BITS, DISAGREEMENT, Layout, input_spans
from mpc_programs.mpspdz.registers import RegisterFile, repeat

_EVERY_PARTY = -1


def input_arguments(party: int, registers: RegisterFile, offset: int, rows: int, lanes: int) -> list[Any]:
    return [x for word, bits in input_spans(rows, lanes) for x in (party, bits, 0, registers(offset + word))]


def if_set(address: Any, body: Callable[[], None]) -> None:
    """Run the body unless a word of clear memory is zero."""
    word, value = RegisterFile("cb", 1)(0), regint()
    bit.ldmcbi(word, regint.conv(address))
    bit.convcbit(value, word)
    library.if_(value != 0)(lambda: body())  # MP-SPDZ takes plain functions only


def abort_unless_zero(register: Any, reason: str) -> None:
    address = bit_types.cbit.malloc(register.size)
    bit.stmcb(register, address)

    def fail() -> None:
        library.print_ln(f"{ABORT_MARK}{reason}")
        library.crash()

    repeat(register.size, lambda word: if_set(word + address, fail))


def _common_input(parties: Iterable[int], bits: int) -> Any:
    """A clear register with the value that all these parties input. The run fails if they differ."""
    words = words_for(bits)
    parties = list(parties)
    given, clear = RegisterFile("sb", len(parties) * words), RegisterFile("cb", len(parties) * words)
    bit.inputb(*(x for n, party in enumerate(parties) for x in input_arguments(party, given, n * words, 1, bits)))
    for n in range(1, len(parties)):
        bit.xors(bits, given(n * words), given(n * words), given(0))
    bit.reveal(len(parties) * bits, clear(0), given(0))
    if len(parties) > 1:
        abort_unless_zero(clear(words, (len(parties) - 1) * words), DISAGREEMENT)
    return clear(0, words)


def hide_triple_count() -> None:
    """A loop that never runs, but has an AND, so that the compiler cannot tell how many the program has.

    A machine that knows the number makes all its triples at once. One that does not follows --batch-size.
    """
    word = RegisterFile("sb", 1)
    library.if_(regint(0))(lambda: repeat(1, lambda _: bit.ands(WORD, word(0), word(0), word(0))))


def agree(layout: Layout) -> None:
    _common_input(range(layout.parties), DIGEST_BITS)


def load_public_data(layout: Layout) -> int:
    """Returns the address of the first word."""
    total = layout.public_total
    address: int = bit_types.cbit.malloc(total)
    if layout.has_public_input:
        clear = RegisterFile("cb", WORD)

        def read(block: Any) -> None:
            elements, words = types.cint(size=WORD), regint(size=WORD)
            instructions.vfixinput(WORD, _EVERY_PARTY, elements, 8, 0)
            instructions.vconvmodp(WORD, words, elements, 0, WORD)
            for n in range(WORD):
                bit.convcint(clear(n), words[n])
            access_words(bit.stmcbi, clear(0, WORD), block * WORD + address)

        repeat(total // WORD, read)
    else:
        bit.stmcb(_common_input(layout.public_data_sources, total * WORD), address)
    return address
