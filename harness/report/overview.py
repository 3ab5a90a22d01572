"""Where the results come from, and every engine measurement as it was taken."""

from collections.abc import Iterator, Sequence
from urllib.parse import quote

from harness.bench.store import NO_FAILURE, RESULTS, run_machines
from harness.report import plots
from harness.report.data import Record, Results, records, where
from harness.report.document import Document, escaped, listed, number, spread


def hardware(found: Record) -> str:
    memory = number(found["memory_bytes"] / 2**30)
    return f"{found['processor']}, {found['cores']} cores, {memory} GiB, {found['system']}, Python {found['python']}"


def _uses(results: Results) -> Iterator[tuple[str, Record, Record]]:
    """Each machine that took part in a run, after the run's directory and the run itself."""
    for place, manifest in results.manifests.items():
        for run, machine in run_machines(manifest):
            yield place, run, machine


def _machines(results: Results) -> list[Record]:
    return [machine for _, _, machine in _uses(results)]


def fewest_cores(results: Results) -> int:
    return min((machine["cores"] for machine in _machines(results)), default=0)


def build_name(build: Record) -> str:
    kos = any("KOS" in warning for warning in build["warnings"])
    return f"MP-SPDZ {build['version'] or 'of unknown version'}" + " with KOS oblivious transfer" * kos


def engines_of(results: Results, rows: Sequence[Record]) -> str:
    """For the title of every figure and table that has an engine's figures. Comparisons name their own."""
    places = {row["config"] for row in rows if row["protocol"] != "embedded"}
    builds = [build_name(on["mp_spdz"]) for place, _, on in _uses(results) if on["mp_spdz"] and place in places]
    embedded = ["the embedded engine"] * any(row["protocol"] == "embedded" for row in rows)
    return listed(embedded + (builds or ["MP-SPDZ"] * bool(places)))


def _by_use(ran: dict[str, list[str]], kind: str) -> list[str]:
    """The notes, the most used first. Each of the others says what its machine or build ran."""
    notes = sorted(ran, key=lambda note: -len(ran[note]))
    return [escaped(note + f" This {kind} ran {listed(ran[note])}." * bool(rank)) for rank, note in enumerate(notes)]


def _hardware(results: Results) -> list[str]:
    runs: dict[str, list[str]] = {}
    for place, run, machine in _uses(results):
        commit = run["machine"].get("commit") or "unknown"
        runs.setdefault(f"Hardware: {hardware(machine)}.", []).append(f"{place} at commit {commit}")
    return _by_use(runs, "machine")


def _builds(results: Results) -> list[str]:
    sweeps: dict[str, list[str]] = {}
    for place, run, machine in _uses(results):
        if build := machine["mp_spdz"]:
            options = f" Build options: {'; '.join(build['build_options'])}." * bool(build["build_options"])
            warnings = "".join(f" Note that {warning}." for warning in build["warnings"])
            note = f"Engine: {build_name(build)}.{options}{warnings}"
            sweeps.setdefault(note, []).extend(f"{place}/{name}" for name in run.get("sweeps", []))
    return _by_use(sweeps, "build")


def remarks(manifest: Record) -> list[str]:
    return list(dict.fromkeys(str(run["note"]) for run in manifest["runs"] if run.get("note")))


def setting(results: Results, document: Document) -> None:
    document.heading("Benchmark results", 1)
    document.text("`transcipher report` wrote this page and its figures from these files.")
    entries = []
    for place, manifest in results.manifests.items():
        rows = where(results.everything, config=place).drop_duplicates("point")
        commits = listed(commit for commit in rows["commit"] if commit) or "unknown"
        description = manifest.get("config", {}).get("description") or ""
        entries.append(
            f"- [{escaped(manifest['name'])}]({quote(f'{place}/{RESULTS}')}): {len(rows)} points, "
            f"commit {escaped(commits)}. {escaped(' '.join([description, *remarks(manifest)]))}".rstrip()
        )
    document.text("\n".join(entries))
    notes, engine = _hardware(results), results.of("mpc")
    if engine["hosts"].isna().any():
        notes.append("Unless a row names hosts, all parties and the relay share one machine's cores.")
    if set(results.everything["protocol"]) - {"", "embedded"}:
        notes += _builds(results)
    if len(engine):
        once = int((engine["repetitions"] == 1).sum())
        notes.append(
            f"Every MPC point decrypted real records and checked the plaintext. {once} of {len(engine)} ran once. "
            "Repeated times are medians, with the extremes in brackets. Bytes are those that party 0 sent. "
            "A dash is a figure that was not measured, or that the protocol does not report."
        )
    document.text("\n".join(f"- {note}" for note in dict.fromkeys(notes)))
    failed = results.everything[~results.everything["status"].isin(NO_FAILURE)]
    if len(failed):
        document.heading("Points that failed")
        columns = ["config", "sweep", "scheme", "protocol", "message_bytes", "status", "error"]
        document.table([name.replace("_", " ").capitalize() for name in columns], failed[columns].to_numpy().tolist())


def variant(row: Record) -> str:
    """The protocol, with whatever is not at its default."""
    words = [row["protocol"], *[row["representation"]] * (row["representation"] not in ("", "bits"))]
    words += ["--optimize rounds"] * (row["optimize"] == "rounds") + ["over SSH"] * (row["hosts"] > 0)
    return " ".join(words)


def workload(row: Record) -> str:
    ad = f" + {number(row['ad_bytes'])} B of AD" * bool(row["ad_bytes"])
    return f"{number(row['batch'])} x {number(row['message_bytes'])} B{ad}"


def _throughput_figure(results: Results, document: Document) -> None:
    """For a single configuration, which may be a user's own and fit no other section."""
    rows = records(results.of("mpc"))
    if len(results.manifests) > 1 or not 0 < len(rows) <= 40:
        return
    figure, ((axes,),) = plots.grid(1, 1, height=0.24 * len(rows))
    figure.set_figwidth(9.5)
    labels = [f"{row['scheme']}, {workload(row)}, {variant(row)}, {row['network']}" for row in rows]
    models = list(dict.fromkeys(row["threat_model"] for row in rows))
    plots.dots(axes, labels, [row["records_per_second"] for row in rows], [row["threat_model"] for row in rows], models)
    axes.set_xlabel("records per second")
    engines = engines_of(results, rows)
    document.figure("throughput", figure, f"Amortised throughput on {engines}")


def measurements(results: Results, document: Document) -> None:
    engine, commands = records(results.of("mpc")), records(results.of("command"))
    if not (engine or commands):
        return
    document.heading("All MPC measurements")
    document.text(
        f"On {escaped(engines_of(results, engine + commands))}. Figures are for the whole "
        "batch. Latency runs from the records to the checked plaintexts, with the parties started and the bytecode "
        "compiled; a command's time runs from its start to its exit."
    )
    _throughput_figure(results, document)
    header = ["Sweep", "Scheme", "Records", "Protocol", "Threat model"]

    def start(row: Record) -> list[object]:
        return [row["sweep"], row["scheme"], workload(row), variant(row), row["threat_model"]]

    figures = ["Network", "Compile s", "Offline s", "Online s", "Latency s", "Records/s", "Online rounds", "Online kB"]
    document.table(
        [*header, *figures, "Total MB", "Memory MB"],
        (
            [
                *start(row),
                row["network"],
                row["seconds_compile"],
                *(spread(row, f"seconds_{name}") for name in ("offline", "online", "latency")),
                *(row["records_per_second"], row["rounds_online"], row["bytes_online"] / 1e3),
                *(row["bytes_total"] / 1e6, row["peak_memory"] / 1e6),
            ]
            for row in engine
        ),
        folded=f"{len(engine)} engine points" * (len(engine) > 20),
    )
    document.table(
        [*header, "Lengths", "Cache", "Compilations", "Command s", "Records/s", "Largest process MB"],
        (
            [
                *start(row),
                *(row["lengths"], row["cache"], row["compilations"], spread(row, "seconds_latency")),
                *(row["records_per_second"], row["peak_memory"] / 1e6),
            ]
            for row in commands
        ),
    )
