"""All that this project uses of MP-SPDZ. To take on a release, check this file against its source and add it below.

The rest of the project reaches MP-SPDZ's compiler through `compiler`, which offers these names and no others.
Users' programs, such as examples/score.mpc, import what they like.
"""

from enum import StrEnum

RELEASES = ("0.4.2", "0.4.3", "0.4.4")  # docs/how-to/install.md says how each was checked

# ---- An installation -----------------------------------------------------------------------------------------------

COMPILE_SCRIPT = "compile.py"
COMPILER_SOURCES = "Compiler/**/*.py"
BUILT_MACHINE, PREBUILT_MACHINE = "{protocol}-party.x", "bin/*/{protocol}-party.x"
CHANGELOG, NEWEST_RELEASE = "CHANGELOG.md", r"(?m)^## (\d+\.\d+\.\d+)"
BUILD_SETTINGS, KOS_SETTING = "CONFIG.mine", r"USE_KOS\s*=\s*1"

# ---- The compiler --------------------------------------------------------------------------------------------------

# Each also exists for GF(2^n), with a g in front.
FIELD_INSTRUCTIONS = (
    "addc addci addm adds addsi asm_input asm_open bit convint ldi ldmci ldms ldmsi ldsi movc movs mulc mulci mulm "
    "muls_class stmc stms stmsi"
)
NAMES = {
    "Compiler.instructions": (
        f"{FIELD_INSTRUCTIONS} {' '.join(f'g{name}' for name in FIELD_INSTRUCTIONS.split())} "
        "addint call_tape dabit gandci gbitdec gconvgf2n gshlci gshrci incint ldint ldmint stminti vconvmodp vfixinput"
    ),
    # From 0.4.4, an indirect load or store takes an address for each word, and convcbitvec has a fourth argument.
    "Compiler.GC.instructions": (
        "andm ands convcbit convcbit2s convcbitvec convcint convcintvec inputb ldmcb ldmcbi ldmsb ldmsbi notcb nots "
        "print_regb reveal stmcb stmcbi stmsb stmsbi trans xors"
    ),
    "Compiler.library": "break_point crash do_while function_block if_ print_ln start_timer stop_timer",
    "Compiler.types": "Array MemValue cint regint sfix sint",
    "Compiler.GC.types": "cbit sbit sbits sbitvec",
    "Compiler.program": "Program Tape",
    "Compiler.exceptions": "CompilerError",
}
# Beyond arithmetic, on these classes and their objects. `registers._Register` has what a Tape.Register is asked for.
ATTRIBUTES = {
    "Program": (
        "args bit_length curr_block.req_node curr_tape expansion_timeout malloc new_tape options.dead_code_elimination "
        "options.garbled options.merge_opens options.noreallocate options.ring prog timeout use_dabit"
    ),
    "Tape": "Register new_reg singular",
    "Array": "assign_vector get_vector value_type",
    "MemValue": "read",
    "convcbitvec": "arg_format",
    "regint": "conv inc",
    "sfix": "_new f k v",
    "sint": "round size",
    "sbits": "bit_decompose get_type load_mem malloc n store_in_mem trans",
    "sbitvec": "from_vec v",
}
COMPILER_VARIABLES = ("PLAYERS",)  # of the environment
COMPILER_ERROR = "Compiler.exceptions.CompilerError: "  # starts the last line of a traceback


class CompilerFlag(StrEnum):
    RING = "--ring=64"
    BINARY = "--binary=64"
    GARBLED = "--garbled-circuit"
    NO_MERGING = "--nomerge"
    NO_ALLOCATION = "--noreallocate"


# ---- The machines --------------------------------------------------------------------------------------------------


class MachineFlag(StrEnum):
    PLAYER = "--player"
    PARTIES = "--nparties"
    HOSTS = "--ip-file-name"  # a host:port for each party, which binds once, to IPv4, and calls those before it
    OUTPUT = "--output-file"  # with ".", every party prints
    VERBOSE = "--verbose"
    OPTIONS = "--options"
    NO_MEMORY_OUTPUT = "no_memory_output"
    COMPACT_TRANSFERS = "softspoken=4"  # half the traffic of extending oblivious transfers, in the same time
    DIRECT = "--direct"
    BUCKET_SIZE = "--bucket-size"
    BATCH_SIZE = "--batch-size"
    DEGREE = "--lg2"
    PRIME = "--prime"
    UNENCRYPTED = "--unencrypted"  # needs a build with the insecure option


LEAST_BATCH = {3: 1 << 20, 4: 10_368, 5: 1024}  # of triples, by the size of a bucket

# Below a machine's working directory. From 0.4.3 it also writes its MAC key to Player-Data/*-Secrets-*.
COMPILED_FILES = ("Bytecode/*.bc", "Schedules/*.sch", "Public-Input/*")  # below Programs/
PRIVATE_INPUT = "Player-Data/Input-P{party}-0"  # decimal numbers
PUBLIC_INPUT = "Player-Data/Input-Binary-P{party}-0"  # 64-bit words
# What a program writes: shares, which another run can read only with the same MAC key, and opened values.
SHARE_FILES, MAC_KEY_FILES = "Persistence/*", ("Player-Data/*-Secrets-*", "Player-Data/*/Player-MAC-Keys-*")
OUTPUT_FILES = ("Player-Data/Binary-Output-*", "Player-Data/Public-Output-*")
TLS_FILE = "Player-Data/{name}"  # P0.key, P0.pem, and each trusted certificate under OpenSSL's hash of its subject
GREETING_END = b"P%d"  # of the first message on a connection, after its length in 4 bytes: the caller's number

# Patterns for what a machine prints. The first is for standard output, and the rest for its log on standard error.
PRINTED_ROW = rb"^Reg\[\d+\] = 0x(\w+) #"
_NUMBER = r"(\d{1,20}(?:\.\d{1,20})?(?:e[-+]\d\d)?)"
# Without traffic there are no brackets. In them, 0.4.3 adds the CPU time, and 0.4.4 the time spent communicating.
_EFFORT = rf"{_NUMBER} seconds(?: \({_NUMBER} MB, (\d{{1,20}}) rounds(?:, [^()\n]*)?\)|(?! \())"
WHOLE_TIME = rf"^Time = {_EFFORT}"
WHOLE_TRAFFIC = rf"^Data sent = {_NUMBER} MB in ~(\d{{1,20}}) rounds"
TIMER = rf"^Time%d = {_EFFORT}"  # the binary machines give every timer 0 MB and 0 rounds
ONLINE_EFFORT = rf"(?:Spent|a total of) {_EFFORT} on the online phase"  # from the binary machines since 0.4.3
OFFLINE_EFFORT = rf"(?:and|,) {_EFFORT} on the preprocessing"
USAGE_SECTION = r"^  Type .*\n((?:   .*\n)*)"
USAGE = rf"^ +{_NUMBER} +([A-Z][A-Za-z]+)"
LOST_PEER = r"(?i)connection|stream truncated|end of file|broken pipe|handshake|receiving from party"
FAILED_CHECK = (
    r"(?i)mac ?check|mac_fail|\bhash\b|consisten|sacrifice|commit|check.(fail|error)|correlation"
    r"|mismatch (among|in private)"
)
NO_FAILURE = (
    r"WARNING|Using|Compiler|Setup|Trying|Truncation|No modulus|No proper key material|terminate called"
    r"|You can activate|Make sure to run|\s*$"
)
