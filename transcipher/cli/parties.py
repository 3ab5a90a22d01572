"""What the commands that start all parties on this machine have in common."""

import gc
import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from transcipher.cli.console import say

if TYPE_CHECKING:
    from transcipher import Parties

# Records and gates are many, long-lived and free of cycles. At Python's default, searching them is a tenth of a run.
# The party service keeps the default, because its event loop does make cycles.
_ALLOCATIONS_PER_COLLECTION = 100_000
_SWITCH_SECONDS = 0.0002  # the parties stand idle while the thread that feeds them waits for its turn


@contextmanager
def local_parties(
    shares: Path, protocol: str, timeout: float, allow_insecure: bool, stats_file: Path | None, **settings: Any
) -> Iterator["Parties"]:
    """Parties whose engine and threat model have been stated. The figures of their one call are written at the end."""
    started = time.perf_counter()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    sys.setswitchinterval(_SWITCH_SECONDS)
    from harness.engines.cluster import Cluster, local_hosts
    from harness.engines.protocols import protocol_named
    from transcipher import Parties

    gc.freeze()  # modules stay, so no collection need search them, here or in a fork
    chosen = protocol_named(protocol)
    cluster = Cluster(local_hosts(shares), chosen, timeout=timeout, fork=True)
    with (
        Parties(cluster, allow_insecure=allow_insecure, measure=stats_file is not None, **settings) as parties,
        stats_file.open("w") if stats_file else nullcontext() as file,  # fails before the work, not after
    ):
        say(parties.description)
        for warning in cluster.warnings:
            say(f"warning: {warning}")
        yield parties
        if file:
            parties.stats.warn_of_gaps()
            print(json.dumps(parties.stats.summary(time.perf_counter() - started)), file=file)
