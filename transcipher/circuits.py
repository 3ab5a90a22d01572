"""What a plug-in is written against. docs/how-to/plugins.md is the manual.

A cipher is a `BlockCipher`, `TweakableCipher` or `Forkcipher`: an object whose methods compute on `Bits`, with one lane
for each call of a batch. Hand it to one of the modes here, or write a mode as a subclass of `Aead` or `Mac`. The same
code runs in the clear, counts the cost and builds the parties' circuit, so its gates must depend on no value.
"""

from mpc_programs.bristol import BristolCipher
from mpc_programs.ciphers import BlockCipher, Forkcipher, Key, Keys, TweakableCipher
from mpc_programs.circuit import Bits, Pieces, SlicedText, Text
from mpc_programs.circuit.export.replay import replayed
from mpc_programs.circuit.gadgets.lanes import serially
from mpc_programs.circuit.gadgets.logic import equal
from mpc_programs.macs.cmac import Cmac
from mpc_programs.macs.pmac1 import Pmac1
from mpc_programs.macs.pmac2x import Pmac2x
from mpc_programs.macs.zmac import Zmac
from mpc_programs.modes import Aead, Mac
from mpc_programs.modes.ctr_htmac import CtrHtmac
from mpc_programs.modes.ctr_pmac import CtrPmac
from mpc_programs.modes.eax import Eax
from mpc_programs.modes.espeon import Espeon
from mpc_programs.modes.gcm import Gcm
from mpc_programs.modes.jolteon import Jolteon
from mpc_programs.modes.umbreon import Umbreon
from mpc_programs.modes.zae import Zae

__all__ = [
    "Aead",
    "Bits",
    "BlockCipher",
    "BristolCipher",
    "Cmac",
    "CtrHtmac",
    "CtrPmac",
    "Eax",
    "Espeon",
    "Forkcipher",
    "Gcm",
    "Jolteon",
    "Key",
    "Keys",
    "Mac",
    "Pieces",
    "Pmac1",
    "Pmac2x",
    "SlicedText",
    "Text",
    "TweakableCipher",
    "Umbreon",
    "Zae",
    "Zmac",
    "equal",
    "replayed",
    "serially",
]
