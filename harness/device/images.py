"""Builds the ARM images: the two applications, and one scheme alone. None of them holds a key."""

from collections.abc import Sequence
from pathlib import Path

from harness.device.sources import FIRMWARE, INCLUDE, firmware_scheme, library_sources, profile_flags
from harness.support.errors import UserError
from harness.support.toolchain import Compiler, compile_objects, cross_compiler, generated_source, link

BOARD, APPS = FIRMWARE / "board", FIRMWARE / "apps"

_LINK_FLAGS = ("-nostdlib", "-Wl,--gc-sections")
_LAYOUT = """
ENTRY({entry})
EXTERN({roots})
PHDRS {{ text PT_LOAD; data PT_LOAD; }}
SECTIONS
{{
    .text 0x08000000 : {{ *(.text .text.*) *(.rodata .rodata.*) }} :text
    .data 0x20000000 : {{ *(.data .data.*) }} :data
    .bss : {{ *(.bss .bss.* COMMON) }} :data
    /DISCARD/ : {{ *(.ARM.exidx* .ARM.extab*) }}
}}
"""


def _compile(compiler: Compiler, profile: str, sources: Sequence[Path], *defines: str) -> list[Path]:
    flags = (*profile_flags(profile), "-ffreestanding", "-ffunction-sections", "-fdata-sections", *defines)
    return compile_objects(compiler, sources, flags, (INCLUDE, BOARD, BOARD / "libc"))


def _library(compiler: Compiler, profile: str) -> list[Path]:
    """All of it, compiled once for each profile. The linker drops the sections that an image does not reach."""
    return _compile(compiler, profile, [BOARD / "libc" / "string.S", *library_sources()])


def library_image(
    roots: Sequence[str], profile: str, compiler: str | None = None, sources: Sequence[Path] = ()
) -> Path:
    """An image for `Machine` of these symbols, the first a function, and of what they need. It does not boot."""
    chosen = cross_compiler(compiler)
    objects = _compile(chosen, profile, sources) + _library(chosen, profile)
    layout = generated_source("library.ld", _LAYOUT.format(entry=roots[0], roots=" ".join(roots)))
    return link(chosen, "library.elf", objects, (*_LINK_FLAGS, f"-Wl,--entry={roots[0]}"), layout)


def scheme_image(name: str, profile: str, compiler: str | None = None, *, encrypt_only: bool = False) -> Path:
    """One scheme with its one-shot calls. For a MAC, `encrypt_only` leaves out verification."""
    scheme = firmware_scheme(name)
    if scheme.is_mac:
        roots = ["tc_mac_init", "tc_mac_wipe", "tc_mac_tag", *([] if encrypt_only else ["tc_mac_verify"])]
    else:
        roots = ["tc_aead_init", "tc_aead_wipe", "tc_aead_ciphertext_size", "tc_aead_encrypt"]
        roots += [] if encrypt_only else ["tc_aead_decrypt"]
    return library_image([*roots, scheme.descriptor(encrypt_only)], profile, compiler)


def _application(name: str, profile: str, compiler: str | None, sources: Sequence[Path], *defines: str) -> Path:
    chosen = cross_compiler(compiler)
    objects = _compile(chosen, profile, [APPS / f"{name}.c"], *defines)
    objects += _compile(chosen, profile, [BOARD / "startup.c", BOARD / "stm32f407.c", APPS / "frame.c", *sources])
    flags = (*_LINK_FLAGS, "-Wl,--entry=board_reset")
    return link(chosen, f"{name}.elf", objects + _library(chosen, profile), flags, BOARD / "stm32f407.ld")


def server_image(profile: str, compiler: str | None = None) -> Path:
    return _application("server", profile, compiler, [])


def node_image(name: str, profile: str, compiler: str | None = None, *, qemu: bool = False) -> Path:
    scheme = firmware_scheme(name)
    if scheme.is_mac:
        raise UserError(f"{name} is a MAC, and a node needs an encryption scheme")
    sources = [APPS / "counter.c", BOARD / ("storage_semihosting.c" if qemu else "storage_flash.c")]
    descriptor = scheme.descriptor(encrypt_only=True)
    defines = (f"-DNODE_SCHEME={descriptor}", f"-DNODE_KEY_STORAGE={scheme.symbol.upper()}_KEY_STORAGE")
    return _application("node", profile, compiler, sources, *defines)
