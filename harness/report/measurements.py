"""Every measurement of an engine or a command, as it was taken."""

from harness.report import plots
from harness.report.data import Record, Results, records
from harness.report.document import Document, escaped, message, spread, variant, workload
from harness.report.setting import engines_of

_MOST_DOTS = 40
_START = ["Sweep", "Scheme", "Records", "Protocol", "Threat model"]


def _start(row: Record) -> list[object]:
    return [row["sweep"], row["scheme"], workload(row), variant(row), row["threat_model"]]


def _throughput(rows: list[Record], engines: str, document: Document) -> None:
    figure, ((axes,),) = plots.grid(1, 1, height=0.24 * len(rows))
    figure.set_figwidth(9.5)
    labels = [f"{row['scheme']}, {workload(row)}, {variant(row)}, {row['network']}" for row in rows]
    models = [row["threat_model"] for row in rows]
    plots.dots(axes, labels, [row["records_per_second"] for row in rows], models)
    axes.set_xlabel("records per second")
    document.figure("throughput", figure, f"Throughput of whole batches, on {engines}")


def _parties(results: Results, document: Document) -> None:
    rows = records(results.of("mpc"))
    engines = engines_of(results, rows)
    document.heading(
        "All runs of the parties",
        introduction=f"These ran on {escaped(engines)}, and every plaintext was checked. Figures are for the whole "
        "batch. Latency runs from the records to the plaintexts, with the parties started and the program compiled.",
    )
    if 1 < len(rows) <= _MOST_DOTS:
        _throughput(rows, engines, document)
    figures = ["Network", "Runs", "Compile s", "Offline s", "Online s", "Latency s", "Records/s", "Online rounds"]
    document.table(
        [*_START, *figures, "Online kB", "Total MB", "Memory MB"],
        (
            [
                *_start(row),
                *(row["network"], row["repetitions"], row["seconds_compile"]),
                *(spread(row, f"seconds_{name}") for name in ("offline", "online", "latency")),
                *(row["records_per_second"], row["rounds_online"], row["bytes_online"] / 1e3),
                *(row["bytes_total"] / 1e6, row["peak_memory"] / 1e6),
            ]
            for row in rows
        ),
    )


def _commands(results: Results, document: Document) -> None:
    rows = records(results.of("command"))
    document.heading(
        "Whole commands",
        introduction="Each command is timed from its start to its exit."
        + f" The parties ran on {escaped(engines_of(results, rows))}." * bool(rows),
    )
    document.table(
        [*_START, "Lengths", "Cache", "Compilations", "Runs", "Seconds", "Records/s", "Largest process MB"],
        (
            [
                *_start(row),
                *(row["lengths"], row["cache"], row["compilations"], row["repetitions"]),
                *(spread(row, "seconds_latency"), row["records_per_second"], row["peak_memory"] / 1e6),
            ]
            for row in rows
        ),
    )
    for row in records(results.of("help"))[-1:]:
        document.text(f"`transcipher --help` takes {spread(row, 'seconds_latency')} s.")


def _library(results: Results, document: Document) -> None:
    document.heading("The C library on the host", introduction="One call, under a key that is already set up.")
    document.table(
        ["Scheme", "Message", "Code path", "Runs", "Microseconds"],
        (
            [row["scheme"], message(row), row["backend"], row["repetitions"], spread(row, "seconds_call", 1e6)]
            for row in records(results.of("host"))
        ),
    )


def section(results: Results, document: Document) -> None:
    for part in (_parties, _commands, _library):
        part(results, document)
