"""The list of what we use of MP-SPDZ is complete, and holds nothing else."""

import re
from pathlib import Path

import harness.engines.protocols
from mpc_programs.mpspdz import interface

LOWERING = [path for path in Path(interface.__file__).parent.glob("*.*") if path.name != "interface.py"]
ENGINE = [*Path(harness.engines.__file__).parent.glob("mpspdz/*.py"), Path(harness.engines.protocols.__file__)]
CODE = "".join(path.read_text() for path in LOWERING + ENGINE)
WORDS = set(re.findall(r"\w+", CODE))


def test_every_listed_name_is_used():
    in_both_fields = {f"g{name}" for name in interface.FIELD_INSTRUCTIONS.split()}
    listed = set(re.findall(r"\w+", " ".join([*interface.NAMES.values(), *interface.ATTRIBUTES.values()])))
    listed |= {*interface.CompilerFlag.__members__, *interface.MachineFlag.__members__}
    assert listed - in_both_fields - WORDS == set()


def test_every_name_in_use_is_listed():
    """`compiler` offers no other, so this only finds it before a run does, on a path that few runs take."""
    modules = {"instructions": "instructions", "bit": "GC.instructions", "library": "library", "bit_types": "GC.types"}
    for alias, module in modules.items():
        used = set(re.findall(rf"(?<![\w.]){alias}\.(\w+)", CODE))
        assert used and used <= set(interface.NAMES[f"Compiler.{module}"].split())
    assert set(re.findall(r'(?:emit|self|\))\("(\w+)",', CODE)) <= set(interface.FIELD_INSTRUCTIONS.split())


def test_no_flag_is_spelt_out_elsewhere():
    assert re.findall(r'"--?[a-z][\w=-]*"', CODE) == []
