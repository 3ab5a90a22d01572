"""Decrypts records on this host, for whoever holds the whole keys."""

from collections.abc import Iterator

from harness.formats.keys import refuse_insecure
from harness.support.errors import as_errors
from harness.workflows.keys import Keys, whole_keys
from harness.workflows.outcomes import Outcome, Outcomes, outcomes_of
from harness.workflows.records import Progress, Source, lines_of
from mpc_programs.pipeline import clear


def iter_decrypt(
    records: Source, keys: Keys, *, allow_insecure: bool = False, progress: Progress | None = None
) -> Iterator[Outcome]:
    """Like `decrypt`, but holds only some of the records at a time."""
    with as_errors():
        file = whole_keys(keys)
        refuse_insecure((holder.scheme for holder in file.holders.values()), allow_insecure)
        for lines in lines_of(records, file.holders):
            messages = clear.check(lines.batch, file.keys)
            yield from outcomes_of(lines, [each is not None for each in messages], [each or b"" for each in messages])
            if progress:
                progress(len(lines))


def decrypt(records: Source, keys: Keys, *, allow_insecure: bool = False, progress: Progress | None = None) -> Outcomes:
    """Decrypts in the clear, without MPC, and gives what `Parties.decrypt` gives. It is not constant-time.

    It is for looking at the messages of your own devices, for example to find the offset of a field.
    """
    return Outcomes(iter_decrypt(records, keys, allow_insecure=allow_insecure, progress=progress))
