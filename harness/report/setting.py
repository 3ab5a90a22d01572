"""Where the results come from: files, machines and builds."""

from collections.abc import Iterator, Sequence
from urllib.parse import quote

from harness.bench.store import NO_FAILURE, RESULTS, run_machines
from harness.report.data import Record, Results, where
from harness.report.document import Document, counted, escaped, listed, number


def _hardware(found: Record) -> str:
    memory = number(found["memory_bytes"] / 2**30)
    return f"{found['processor']}, {found['cores']} cores, {memory} GiB, {found['system']}, Python {found['python']}"


def _uses(results: Results) -> Iterator[tuple[str, Record, Record]]:
    """Each machine that took part in a run, after the run's directory and the run itself."""
    for place, manifest in results.manifests.items():
        for run, machine in run_machines(manifest):
            yield place, run, machine


def _build_name(build: Record) -> str:
    kos = any("KOS" in warning for warning in build["warnings"])
    return f"MP-SPDZ {build['version'] or 'of unknown version'}" + " with KOS oblivious transfer" * kos


def engines_of(results: Results, rows: Sequence[Record]) -> str:
    """For the title of every figure and table that has an engine's figures."""
    places = {row["config"] for row in rows if row["protocol"] != "embedded"}
    builds = [_build_name(on["mp_spdz"]) for place, _, on in _uses(results) if on["mp_spdz"] and place in places]
    embedded = ["the embedded engine"] * any(row["protocol"] == "embedded" for row in rows)
    return listed(embedded + (builds or ["MP-SPDZ"] * bool(places)))


def _by_use(ran: dict[str, list[str]], kind: str) -> list[str]:
    """The notes, the most used first. Each of the others says what its machine or build ran."""
    notes = sorted(ran, key=lambda note: -len(ran[note]))
    return [escaped(note + f" This {kind} ran {listed(ran[note])}." * bool(rank)) for rank, note in enumerate(notes)]


def _machines(results: Results) -> list[str]:
    runs: dict[str, list[str]] = {}
    for place, run, machine in _uses(results):
        commit = run["machine"].get("commit") or "unknown"
        runs.setdefault(f"Hardware: {_hardware(machine)}.", []).append(f"{place} at commit {commit}")
    return _by_use(runs, "machine")


def _builds(results: Results) -> list[str]:
    sweeps: dict[str, list[str]] = {}
    for place, run, machine in _uses(results):
        if build := machine["mp_spdz"]:
            options = f" Build options: {'; '.join(build['build_options'])}." * bool(build["build_options"])
            warnings = "".join(f" Note that {warning}." for warning in build["warnings"])
            note = f"Engine: {_build_name(build)}.{options}{warnings}"
            sweeps.setdefault(note, []).extend(f"{place}/{name}" for name in run.get("sweeps", []))
    return _by_use(sweeps, "build")


def opening(results: Results, document: Document) -> None:
    points = results.everything.drop_duplicates(["config", "point"])
    machines = {_hardware(machine) for _, _, machine in _uses(results)}
    failed = results.everything[~results.everything["status"].isin(NO_FAILURE)].drop_duplicates(["config", "point"])
    document.heading("Benchmark results", 1)
    document.text(
        f"`transcipher report` wrote this page from {counted(len(points), 'point')}, measured on "
        f"{counted(len(machines), 'machine')}. "
        + f"**{len(failed)} of them [failed](#points-that-failed).** " * bool(len(failed))
        + "The [last section](#how-this-was-measured) has the set-up. A dash is a figure that was not measured."
    )


def section(results: Results, document: Document) -> None:
    document.heading("How this was measured")
    entries = []
    for place, manifest in results.manifests.items():
        rows = where(results.everything, config=place).drop_duplicates("point")
        commits = listed(commit for commit in rows["commit"] if commit) or "unknown"
        remarks = dict.fromkeys(str(run["note"]) for run in manifest["runs"] if run.get("note"))
        description = " ".join([manifest.get("config", {}).get("description") or "", *remarks])
        entries.append(
            f"[{escaped(manifest['name'])}]({quote(f'{place}/{RESULTS}')}): {counted(len(rows), 'point')}, "
            f"commit {escaped(commits)}. {escaped(description)}".rstrip()
        )
    document.bullets(entries)
    notes, engine = _machines(results), results.of("mpc")
    if set(results.everything["protocol"]) - {"", "embedded"}:
        notes += _builds(results)
    if len(engine):
        repeated = int((engine["repetitions"] > 1).sum())
        notes.append(
            f"{int(engine['hosts'].isna().sum())} of the {len(engine)} MPC points had all parties on one machine, and "
            f"{repeated} were repeated. Repeated times are medians, with the extremes in brackets. Bytes are those "
            "that party 0 sent."
        )
    document.heading("Machines and builds", 3)
    document.bullets(notes)
    failed = results.everything[~results.everything["status"].isin(NO_FAILURE)]
    columns = ["config", "sweep", "scheme", "protocol", "message_bytes", "status", "error"]
    document.heading("Points that failed", 3)
    document.table([name.replace("_", " ").capitalize() for name in columns], failed[columns].to_numpy().tolist())
