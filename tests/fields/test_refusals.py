"""What a protocol, a scheme and a representation cannot do together is refused with exit status 2."""

import pytest

from harness.engines.protocols import PROTOCOLS
from harness.formats.shares import deal, write_shares
from harness.support.errors import UserError
from mpc_programs.schemes import SCHEMES
from tests.fields.support import MIMC, sample
from tests.support import key_file, parse_lines, transcipher, write_lines

JOLTEON = "jolteon-forkskinny-64-192"


def runs(protocol, name, representation):
    try:
        PROTOCOLS[protocol].check_scheme(SCHEMES[name], representation)
    except UserError:
        return False
    return True


@pytest.mark.parametrize("name", MIMC)
def test_mimc_runs_on_the_protocols_with_a_prime_field(name):
    assert [protocol for protocol in PROTOCOLS if runs(protocol, name, "bits")] == ["shamir", "semi", "mascot"]


@pytest.mark.parametrize("representation", ["cells", "tables"])
def test_cells_and_tables_run_under_mascot_alone(representation):
    assert [protocol for protocol in PROTOCOLS if runs(protocol, JOLTEON, representation)] == ["mascot"]


@pytest.mark.parametrize("name", ["ascon-aead128", "zae-deoxys-bc-256", "mt-mac-aes-128", MIMC[0]])
def test_a_scheme_without_cells_is_refused(name):
    with pytest.raises(UserError, match=f"{name} has no form in cells"):
        PROTOCOLS["mascot"].check_scheme(SCHEMES[name], "cells")


def test_runs_in_a_field_are_smaller_but_hold_the_batch_of_the_paper():
    mascot, embedded, both = PROTOCOLS["mascot"], PROTOCOLS["embedded"], [SCHEMES[JOLTEON], SCHEMES[MIMC[0]]]
    assert 100 * (32 + 128) <= mascot.chunk_for(both[:1], "cells") < mascot.chunk_for(both[:1]) == mascot.chunk_bytes
    assert mascot.chunk_for(both) < mascot.chunk_bytes
    assert embedded.chunk_for(both) == embedded.chunk_bytes


def arrange(directory, shared, sent):
    """Arguments for `decrypt`: shares for some schemes, and a record of each of some."""
    samples = {name: sample(name, [(0, 4)]) for name in shared}
    keys = {device: key for keys, _, _ in samples.values() for device, key in keys.items()}
    write_shares(deal(key_file({device: device[:-2] for device in keys}, keys), 3), directory / "shares")
    records = [samples[name][1][0] for name in sent]
    lines = [
        {
            "device": r.device,
            "scheme": r.scheme,
            "nonce": r.nonce.hex(),
            "ciphertext": r.payload.hex(),
            "tag": r.tag.hex(),
        }
        for r in records
    ]
    return ["decrypt", write_lines(directory / "records.jsonl", lines), "--shares", directory / "shares", "--reveal"]


def test_the_embedded_engine_refuses_mimc_before_it_starts(tmp_path):
    done = transcipher(*arrange(tmp_path, MIMC[:1], []), status=2)
    assert len(done.stderr.splitlines()) == 1
    assert "modulo a prime" in done.stderr
    assert "mascot" in done.stderr


def test_mixed_shares_serve_other_schemes_until_a_mimc_record_comes(tmp_path):
    (tmp_path / "a").mkdir(), (tmp_path / "b").mkdir()
    shared = [JOLTEON, MIMC[0]]
    assert parse_lines(transcipher(*arrange(tmp_path / "a", shared, shared[:1])).stdout)[0]["valid"]
    assert "modulo a prime" in transcipher(*arrange(tmp_path / "b", shared, shared), status=2).stderr


@pytest.mark.parametrize(("name", "form"), [("ascon-aead128", "cells"), ("jolteon-forkskinny-128-256", "tables")])
def test_cost_refuses_a_form_that_the_scheme_lacks(name, form):
    done = transcipher("cost", name, "--bytes", 8, "--representation", form, status=2)
    assert f"no form in {form}" in done.stderr
