import random
from datetime import UTC, datetime
from decimal import Decimal
from itertools import count, islice

import pandas as pd
import pytest

import transcipher as tc
from harness.formats.readings import frames as python_frames
from harness.workflows import encryption, nonces
from tests.api.support import KEYS, LAYOUT, READINGS, messages, opened

ANALYSIS = tc.Analysis(layout=LAYOUT, outputs=["count"])
NOON = int(datetime(2026, 1, 15, 12, tzinfo=UTC).timestamp()).to_bytes(4)


def packed(source, **options):
    return opened(tc.encrypt(source, KEYS, **{"analysis": ANALYSIS} | options))


def dated():
    return pd.read_csv(READINGS, parse_dates=["time"])


FORMS = {
    "as read": lambda: pd.read_csv(READINGS),
    "all text": lambda: pd.read_csv(READINGS, dtype=str),
    "in chunks": lambda: pd.read_csv(READINGS, chunksize=5),
    "timestamps": dated,
    "another zone": lambda: dated().assign(time=lambda f: f.time.dt.tz_localize("UTC").dt.tz_convert("Asia/Kolkata")),
    "unix seconds": lambda: dated().assign(time=lambda f: (f.time - pd.Timestamp(0)).dt.total_seconds()),
    "indexed": lambda: dated().set_index(["device", "time"]),
    "indexed, columns kept": lambda: dated().set_index("time", drop=False),
    "nameless time index": lambda: dated().set_index("time").rename_axis(None),
    "time index of any name": lambda: dated().set_index("time").rename_axis("ts"),
    "periods": lambda: dated().set_index("time").rename_axis(None).to_period("h"),
    "small types": lambda: dated().astype({"temp": "float32", "watts": "uint16", "device": "category"}),
    "nullable types": lambda: dated().convert_dtypes(),
    "computed floats": lambda: dated().assign(temp=lambda f: (f.temp * 10).round() * 0.1, watts=lambda f: f.watts / 1),
    "other headers": lambda: dated().rename(columns={"device": "Meter ID", "watts": "Watts (W)"}).assign(note="x"),
    "an empty row": lambda: dated().reindex(range(25)),
    "dicts": lambda: dated().to_dict("records"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_frame_gives_what_its_file_gives(form):
    assert packed(FORMS[form]()) == packed(str(READINGS))


def test_a_number_is_never_ambiguous_and_does_not_decide_for_text():
    fine = tc.Analysis(layout=[{"name": name, "type": "u32", "scale": "0.001"} for name in "ab"], outputs=["count"])
    row = {"device": "meter-1", "a": 1.234, "b": "1,234"}
    with pytest.raises(tc.UserError, match="index 0: b: 1,234 may have decimals or thousands"):
        packed([row, row | {"a": 0.5}], analysis=fine)
    assert packed([row], analysis=fine, decimal="comma")[0][2] == 2 * (1234).to_bytes(4, "little")


def test_what_one_piece_of_a_long_input_decides_holds_for_the_rest(monkeypatch):
    def rows(*times):
        return [{"device": "meter-1", "time": time, "watts": 1, "temp": 1} for time in times]

    monkeypatch.setattr(python_frames, "_ROWS", 2)
    assert packed(rows("13/01/2026", *2 * ["02/03/2026"]))[1:] == packed(rows(*2 * ["2026-03-02"]))
    with pytest.raises(tc.UserError, match="mixes orders of day and month"):
        packed(rows("13/01/2026", "02/03/2026", "01/13/2026"))


def test_conventions_are_those_of_the_command():
    row = {"time": "15/01/2026 13:00", "watts": Decimal(7), "temp": "-0,5"}
    found = packed(row, device="meter-2", timezone="Europe/Berlin", dates="dmy")
    assert found == [("meter-2", NOON, b"\x07\x00\xfb\xff")]


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("watts", None, "watts: the value is missing"),
        ("watts", float("inf"), "is not a number"),
        ("watts", 70000, "outside the range"),
        ("temp", 0.25, "not a multiple of its scale"),
        ("time", pd.NaT, "the time is missing"),
        ("device", "meter-9", "unknown device 'meter-9'"),
        ("device", "alice", "is an owner"),
    ],
)
def test_a_bad_row_raises_or_is_listed(column, value, message):
    frame = dated().astype({"watts": float})
    frame.loc[2, column] = value
    with pytest.raises(tc.UserError, match=f"index 2: .*{message}"):
        packed(frame)
    records = tc.encrypt(frame, KEYS, analysis=ANALYSIS, skip_bad=True)
    (rejected,) = records.rejected
    assert (len(records), rejected.position) == (23, 2) and message in rejected.reason


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (dated().drop(columns="temp"), {}, "there is no column temp; the header has 'device', 'time', 'watts'"),
        (dated().set_axis(["device", "time", "watts", "watts"], axis=1), {}, "two columns called watts"),
        (dated(), {"analysis": None}, "`message` is missing"),
        (dated(), {"decimal": "dot"}, "unknown decimal mark"),
        (dated(), {"timezone": "Mars"}, "unknown time zone"),
        (READINGS, {"analysis": None}, "need --analysis"),
        (dated().watts, {}, "found int"),
        (None, {}, "found NoneType"),
    ],
)
@pytest.mark.filterwarnings("ignore::transcipher.Caution")
def test_unusable_input(source, options, message):
    with pytest.raises(tc.UserError, match=message):
        packed(source, **options)


def test_messages_come_as_bytes_or_hex_and_get_distinct_nonces():
    given = [{"device": "meter-1", "message": b"\xc0\xff", "ad": "01"}, {"device": "meter-1", "message": "c0ff"}]
    records = tc.encrypt(given, KEYS) + tc.encrypt(pd.DataFrame(given), KEYS)
    assert opened(records) == 2 * [("meter-1", b"\1", b"\xc0\xff"), ("meter-1", b"", b"\xc0\xff")]
    assert len({record.nonce for record in records}) == 4


def test_readings_give_the_records_of_their_messages_across_schemes_and_chunks(monkeypatch):
    schemes, keys = {"a": "aes-128-gcm", "j": "jolteon-forkskinny-64-192", "mac": "cmac-aes-128"}, tc.Keys()
    for device, scheme in schemes.items():
        keys.add(device, scheme, key=bytes(16))
    rng = random.Random(1)
    rows = [
        {"device": rng.choice([*schemes, "stranger"]), "time": n, "watts": rng.choice([n, n, -1]), "temp": 0.1}
        for n in range(60)
    ]
    monkeypatch.setattr(encryption, "_HOST_CHUNK_BYTES", 800)
    monkeypatch.setattr(python_frames, "_ROWS", 16)
    records = tc.encrypt(rows, keys, analysis=ANALYSIS, skip_bad=True)
    good = [row for row in rows if row["device"] in ("a", "j") and row["watts"] >= 0]
    assert [each.position for each in records.rejected] == [row["time"] for row in rows if row not in good]
    for row, record in zip(good, records, strict=True):
        message = {"device": row["device"], "ad": row["time"].to_bytes(4), "message": ANALYSIS.pack(row)}
        assert tc.encrypt(message | {"nonce": record.nonce}, keys) == [record]
    counters = [int.from_bytes(record.nonce) for record in records]
    assert counters == sorted(set(counters)) and counters[-1] < int(nonces.counter_path().read_text())


def test_chosen_nonces_stay_and_the_others_count_on():
    given = [message | ({"nonce": bytes([n] * 6)} if n % 3 else {}) for n, message in enumerate(messages(9))]
    records = tc.encrypt(given, KEYS)
    assert all(record.nonce == each.get("nonce", record.nonce) for record, each in zip(records, given, strict=True))
    end = int(nonces.counter_path().read_text())
    assert [int.from_bytes(record.nonce) for record in records[::3]] == [end - 3, end - 2, end - 1]


def test_records_before_a_bad_entry_are_given_out():
    records = tc.iter_encrypt([*messages(2), {"device": "stranger"}, *messages(1)], KEYS)
    assert len(list(islice(records, 2))) == 2
    with pytest.raises(tc.UserError, match="index 2: unknown device"):
        next(records)


def test_a_repeated_nonce_and_a_stray_field_are_warned_of():
    message = messages(1)[0] | {"nonce": bytes(6)}
    with pytest.warns(tc.Caution) as caught:
        tc.encrypt(30 * [message], KEYS)
    assert "index 1: it repeats the nonce of index 0" in str(caught[0].message)
    assert len(caught) == 21 and "further warnings" in str(caught[-1].message)
    with pytest.warns(tc.Caution, match="'nonse' is ignored"):
        tc.encrypt(messages(1)[0] | {"nonse": bytes(6)}, KEYS)


def test_an_endless_input_streams_into_a_file(tmp_path):
    keys, done = tc.Keys.generate("aes-128-gcm", ["m"]), []
    endless = ({"device": "m", "message": bytes(1 << 20)} for _ in count())
    tc.write_records(islice(tc.iter_encrypt(endless, keys, progress=done.append), 5), tmp_path / "records")
    assert [len(record.payload) for record in tc.read_records(tmp_path / "records")] == 5 * [1 << 20]
    assert done == [4]


def test_a_file_of_records_can_be_read_again_and_names_a_bad_line(tmp_path):
    (records := tc.encrypt(messages(3), KEYS)).save(path := tmp_path / "records")
    found = tc.read_records(path)
    assert list(found) == list(found) == records
    path.write_text(path.read_text() + "{}\n")
    with pytest.raises(tc.UserError, match="line 4"):
        list(found)
    with pytest.raises(tc.UserError, match="No such file"):
        tc.read_records(tmp_path / "missing")
