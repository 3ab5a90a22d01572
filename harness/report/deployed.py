"""What the frames of unmodified devices cost, beside the schemes that were measured on the same lengths."""

from harness.report.data import Frame, Results, built_in, ratio, records, value, where
from harness.report.document import Document, escaped, times, variant
from harness.report.setting import engines_of

_LENGTHS = ["config", "message_bytes", "ad_bytes"]
_SETTING = [*_LENGTHS, "protocol", "parties", "optimize", "network", "batch", "devices"]


def _beside(rows: Frame, schemes: list[str], same: list[str]) -> Frame:
    """The rows of these schemes, each followed by those of the others that agree with it in some columns."""
    ours = where(rows, scheme=schemes)[[*same, "scheme"]].drop_duplicates(same)
    return ours.rename(columns={"scheme": "deployed"}).merge(rows, on=same)


def section(results: Results, document: Document) -> None:
    schemes = [name for name, scheme in built_in().items() if scheme.own_ad]
    costs = _beside(results.of("cost", representation="bits", optimize="gates"), schemes, _LENGTHS)
    runs = _beside(results.of("mpc", representation="bits"), schemes, _SETTING)
    if not (len(costs) or len(runs)):
        return
    document.heading("Frames of unmodified devices")
    document.text(
        "Each protocol stands beside other schemes on a message and a header of the same lengths. ANDs and rounds are "
        "counted on the circuit of one record. Set-up is the part of the ANDs that is paid once for each device in a "
        "batch."
    )
    columns = ("scheme", "message_bytes", "ad_bytes", "security_bits", "and_gates", "setup_gates", "depth")
    document.table(
        ["Scheme", "Bytes", "Header bytes", "Bits of security", "ANDs", "Set-up", "Rounds"],
        ([row[name] for name in columns] for row in records(costs)),
    )
    if not len(runs):
        return
    document.text(
        f"Records a second on {escaped(engines_of(results, records(runs)))}, from the records to the checked "
        "plaintexts, with preprocessing. The last column compares with the protocol's own scheme in the same setting."
    )
    table = []
    for row in records(runs):
        theirs = value(runs, "records_per_second", scheme=row["deployed"], **{key: row[key] for key in _SETTING})
        setting = [variant(row), row["threat_model"], row["network"], row["batch"], row["devices"]]
        rate = row["records_per_second"]
        table.append([row["scheme"], row["message_bytes"], *setting, rate, times(ratio(rate, theirs))])
    header = ["Scheme", "Bytes", "Protocol", "Threat model", "Network", "Batch", "Devices", "Records/s", "Relative"]
    document.table(header, table, "Frames of unmodified devices, measured")
