name: quick
description: A first look, on the embedded engine and the emulated Cortex-M4. It needs no MP-SPDZ.

sweeps:
  - name: schemes
    scheme: [jolteon-forkskinny-64-192, aes-128-gcm, ascon-aead128]
    message_bytes: [8, 128]
    batch: 200
    repetitions: 3

  - name: wan
    message_bytes: 128
    batch: 200
    network: wan-40
    repetitions: 1

  - name: device
    measure: device
    scheme: [jolteon-forkskinny-64-192, ascon-aead128]
    message_bytes: [8, 128, 500]
