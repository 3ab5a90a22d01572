"""What a sharing calls the key for partial aggregates. No device has that name."""

from mpc_programs.schemes import SCHEMES

SCHEME, HOLDER, ROLE = SCHEMES["umbreon-forkskinny-128-256"], "", "partials"
