"""Bounds on what the product accepts, so that no input can exhaust a machine. docs/formats.md lists them."""

LINE_CHARACTERS = 16 << 20  # one line of JSON Lines, and one JSON array in place of lines
DEVICE_NAME_CHARACTERS = 256
MPC_RECORD_BYTES = 2 << 20  # associated data and payload together
MPC_SERIAL_RECORD_BYTES = 16 << 10  # the same where the circuit grows with every block
FIELD_RECORD_BYTES = 16 << 10  # the same in cells and on MiMC
TABLE_RECORD_BYTES = 8 << 10  # the same with tables
MP_SPDZ_PARTY_BYTES = 1_500_000_000  # the memory of a party and its machine, to which runs are sized
EXPORT_BYTES = 4 << 10
PARTIES = 16
YAML_BYTES = 1 << 20
YAML_DEPTH = 32
YAML_NODES = 100_000  # with every alias counted as a copy
JOBS = 64  # runs side by side, each with a process for every party
LAYOUT_FIELDS = 256
LAYOUT_VALUES = 4096  # with each entry of an array counted
LAYOUT_BYTES = 32 << 10
EXPRESSION_CHARACTERS = 4096
EXPRESSION_DEPTH = 32
EXPRESSION_BITS = 256  # of any value on the way, and of its denominator
DERIVED_VALUES = 256
ANALYSIS_OPERATIONS = 1 << 20  # on single bits, for one record
QUANTITIES = 1024  # outputs, with each bin of a histogram counted
QUANTILES = 16
