"""Key files as vendors and spreadsheets write them."""

import json
import random
import warnings

import pytest

import transcipher as tc
from harness.formats.keys import Holder

A, B = "000102030405060708090A0B0C0D0E0F", "D0D1D2D3D4D5D6D7D8D9DADBDCDDDEDF"
TITLE, DLMS = "584d5000000000ab", "device,encryption_key,authentication_key\n"
SPACED = bytes.fromhex(A).hex(" ")


@pytest.fixture
def load(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "keys").write_bytes(text.encode(encoding))
        return tc.Keys.load(tmp_path / "keys", **options).file

    return read


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        f"{DLMS}{TITLE.upper()},{A},{B}",
        f"sep=;\r\nZähler;System Title;GAK;GUEK (hex)\r\n;;;\r\nKüche;58:4D:50:00:00:00:00:AB;0x{B};{SPACED}\r\n",
        f'Keys, March\n\nDevice\tSystemTitle\tEK\tAK\tNote\n1.23E+15\t="{TITLE}"\t{A}\t{B}\t"two\nlines"\n',
        f"device,scheme,key,authentication_key\n'{TITLE},dlms-aes-128,{A},{B}\n",
        json.dumps({"device": TITLE.upper(), "scheme": "dlms-aes-128", "encryption_key": A, "authentication_key": B}),
        json.dumps([{"systemTitle": TITLE, "encryptionKey": A, "authenticationKey": B}], indent=1),
        json.dumps({"device": f"0x{TITLE}", "scheme": "dlms-aes-128", "key": A + B}),
    ],
)
def test_every_spelling_gives_one_key(load, text, encoding):
    with warnings.catch_warnings(action="error"):
        keys = load(text, encoding)
    assert (keys.holders, keys.keys) == ({TITLE: Holder(TITLE, "dlms-aes-128")}, {TITLE: bytes.fromhex(A + B)})


@pytest.mark.parametrize(
    ("text", "options", "device", "scheme", "key"),
    [
        (f"Name,DevEUI,DevAddr,AppSKey,NwkSKey\nshed,{TITLE},26011E05,{B},{A}", {}, "26011e05", "lorawan-1.0", A + B),
        (f"DevAddr,NwkSKey,AppSKey\n00000001,{A},{B}", {"scheme": "lorawan-payload"}, "00000001", "lorawan-payload", B),
        (f"{DLMS}{TITLE},{A + A},{B + B}", {}, TITLE, "dlms-aes-256", A + A + B + B),
        (f"{DLMS}{TITLE},{A},", {"scheme": "dlms-aes-128-ctr"}, TITLE, "dlms-aes-128-ctr", A),
        (f"MAC,Encryption key\nA4:C1:38:00:00:01,{A}", {}, "a4c138000001", "aes-128-ccm-n13-t4", A),
        (f"MAC,bindkey\nA4:C1:38:00:00:01,{A}", {}, "a4c138000001", "aes-128-ccm-n13-t4", A),
        (
            json.dumps({"device": "A4:C1:38:00:00:01", "scheme": "aes-128-gcm", "key": A}),
            {},
            "A4:C1:38:00:00:01",
            "aes-128-gcm",
            A,
        ),
    ],
)
def test_the_columns_decide_the_scheme_and_the_name(load, text, options, device, scheme, key):
    keys = load(text, **options)
    assert (keys.holders, keys.keys) == ({device: Holder(device, scheme)}, {device: bytes.fromhex(key)})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{DLMS}{TITLE},{A},", "line 2: `authentication_key` is missing"),
        (f"device,scheme,key\n{TITLE},dlms-aes-128,{A}", "`authentication_key` is missing"),
        (f"DevAddr,AppSKey\n26011bda,{A}", "`nwk_s_key` is missing.*lorawan-payload"),
        (f"DevEUI,AppKey\n{TITLE},{A}", "the AppKey only serves to join"),
        (f"DevEUI,NwkSKey,AppSKey\n{TITLE},{A},{B}", "by its DevAddr, not by its DevEUI"),
        (f"{DLMS}5.84E+15,{A},{B}", "a spreadsheet has rounded `device`"),
        (f"DevAddr;NwkSKey;AppSKey\n2,60E+09;{A};{B}", "a spreadsheet has rounded `dev_addr`"),
        (f"{DLMS}{TITLE},1.02E+30,{B}", "a spreadsheet has rounded `encryption_key`"),
        (f"device,NwkSKey,AppSKey\n123456,{A},{B}", "dropped zeros"),
        (f"{DLMS}{A},{B},{B}", "not a system title of 16"),
        (f"{DLMS}{TITLE},{A},{B[2:]}", "16 bytes as `authentication_key`, not 15"),
        (f"{DLMS}{TITLE},{A}x,{B}", "`encryption_key` is not hexadecimal"),
        (f"{DLMS}{TITLE},{A},{B}\n{TITLE.upper()},{B},{A}", "line 3: .* already has another key"),
        (f"{TITLE},{A},{B}", "nor CSV with a header row"),
        (f'note,{DLMS}"open,{TITLE},{A},{B}\nshut",{TITLE[::-1]},{A},{B}', "line 2 opens a quotation mark"),
        (f"device,EK,GUEK,AK\n{TITLE},{A},{B},{B}", "given twice"),
        (f"DevAddr (old),DevAddr (new),NwkSKey,AppSKey\n26011bda,26011bdb,{A},{B}", "`dev_addr` is given twice"),
        (f"DevAddr,NwkSKey,AppSKey (LSB)\n26011bda,{A},{B}", "`app_s_key` says that it is reversed"),
        (f"Retired,{DLMS}FALSCH,{TITLE},{A},{B}", "neither true nor false"),
        (f"key,{DLMS}{B + A},{TITLE},{A},{B}", "give either `key` or"),
        (f"device,scheme,key\nm,{SPACED},{B}", "may be a misplaced key"),
        (f"{DLMS}{TITLE},{A},{B},{B}", "more cells"),
        (DLMS + json.dumps({"device": "alice", "key": A}), "a file of their own"),
        ("PK\x03\x04", "save the sheet as CSV"),
        (DLMS, "has no keys"),
    ],
)
def test_a_refusal_names_the_cause_and_no_key(load, text, cause):
    with pytest.raises(tc.UserError, match=cause) as error:
        load(text)
    assert A[4:12] not in str(error.value).upper() and B[4:12] not in str(error.value).upper()


def test_a_name_that_no_frame_will_have_is_warned_of(load):
    with pytest.warns(tc.Caution, match="by its system title"):
        assert list(load(f"Name,Serial,EK,AK\nkitchen,1,{A},{B}").keys) == ["kitchen"]


@pytest.mark.filterwarnings("ignore:frames name a device")
def test_a_damaged_sheet_is_read_or_refused_without_showing_a_key(load):
    rng, text = random.Random(1), f"{DLMS}{TITLE},{A},{B}\n{TITLE[::-1]},{B},{A}\n"
    for _ in range(300):
        start = rng.randrange(len(text))
        damaged = (
            text[:start] + rng.choice(['"', ",", "\n", "\0", ";", "", "{", "é"]) + text[start + rng.randrange(20) :]
        )
        try:
            assert {len(key) for key in load(damaged).keys.values()} == {32}
        except tc.UserError as error:
            assert A[4:12] not in str(error) and B[4:12] not in str(error)


def test_own_data_may_spell_an_address_as_the_key_file_does():
    keys = tc.Keys.generate("dlms-aes-128", [TITLE.upper()])
    analysis = tc.Analysis(layout=[{"name": "x", "type": "u8"}], outputs=["sum(x)"], time="received")
    (reading,) = tc.encrypt([{"device": TITLE.upper(), "time": 1700000000, "x": 7}], keys, analysis=analysis)
    assert (reading.device, reading.ad, reading.time) == (TITLE, b"\x30", 1700000000)
    assert tc.decrypt([reading._replace(device=TITLE.upper())], keys)[0][1:4] == (TITLE, True, b"\x07")
    assert keys.key_of(TITLE.upper()) == keys.key_of(TITLE)
