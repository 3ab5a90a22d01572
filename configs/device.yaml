name: device
description: Every scheme in both profiles on the emulated Cortex-M4. Cycles are modelled, so load does not affect them.

sweeps:
  - name: all-schemes
    measure: device
    scheme: all
    profile: [fast, small]
    message_bytes: [8, 100, 128, 500]
    full: {message_bytes: [8, 16, 32, 64, 100, 128, 500, 1500]}

  - name: smallest  # what a sensor links
    measure: device
    scheme: [jolteon-forkskinny-64-192, umbreon-forkskinny-64-192]
    profile: small
    encrypt_only: true
    message_bytes: [8, 128, 500]
