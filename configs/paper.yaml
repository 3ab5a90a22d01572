name: paper
description: >-
  Table 2 and Figures 4, 5, 7 and 8 of the Eevee paper, under MASCOT, in its representation (cells) and in ours (bits).

# As it stands this takes minutes on two cores: batches are small, each point runs once, the LAN is plain loopback,
# and the dearest points are left out. `--full` runs every experiment at the paper's batch size, on an emulated LAN.

sweeps:
  - name: table-2
    measure: table2

  - name: encryption  # Figure 7, and one axis of Figures 4 and 5
    measure: device
    scheme:
      - jolteon-forkskinny-64-192
      - jolteon-forkskinny-128-256
      - umbreon-forkskinny-64-192
      - umbreon-forkskinny-128-256
      - espeon-forkskinny-128-384
      - ctr-htmac-skinny-128-256
      - ctr-pmac-skinny-128-256
      - jolteon-aes-128
      - espeon-aes-128
      - aes-128-gcm
      - aes-128-gcm-siv
      - ctr-htmac-mimc-128
      - ctr-ppmac-mimc-128
    message_bytes: [8, 16, 100, 128, 500]
    full: {message_bytes: [8, 16, 32, 64, 100, 128, 500, 1500]}

  - &mascot
    name: lan  # Figures 5 and 8a
    scheme: &skinny
      - jolteon-forkskinny-64-192
      - jolteon-forkskinny-128-256
      - umbreon-forkskinny-64-192
      - umbreon-forkskinny-128-256
      - espeon-forkskinny-128-384
      - ctr-htmac-skinny-128-256
      - ctr-pmac-skinny-128-256
    message_bytes: [8, 128]
    protocol: mascot
    representation: [cells, bits]
    batch: 1
    devices: 1
    repetitions: 1
    full: &full {batch: paper, network: lan, repetitions: 3, timeout: 200000}

  - <<: *mascot
    name: standards  # what a user would set against Eevee today
    scheme: [ascon-aead128, aes-128-gcm]
    message_bytes: [8, 128, 500]
    representation: bits

  - <<: *mascot
    name: lan-500
    scheme: [jolteon-forkskinny-64-192, ctr-htmac-skinny-128-256]
    message_bytes: 500
    full: {<<: *full, scheme: *skinny}

  - <<: *mascot
    name: aes  # Figure 4
    scheme: [jolteon-aes-128, espeon-aes-128, aes-128-gcm, aes-128-gcm-siv]
    message_bytes: 100
    parties: 3
    full: {<<: *full, message_bytes: [8, 16, 32, 64, 100, 500]}

  - <<: *mascot
    name: parties  # Figure 8b
    scheme: [jolteon-forkskinny-64-192, ctr-htmac-skinny-128-256]
    message_bytes: 8
    parties: [3, 4, 5]
    full: {<<: *full, scheme: *skinny, message_bytes: [8, 128]}

  - <<: *mascot
    name: wan  # Figure 8c
    scheme: [jolteon-forkskinny-64-192, ctr-htmac-skinny-128-256, ctr-pmac-skinny-128-256]
    message_bytes: 128
    representation: bits
    network: wan-40
    full: {<<: *full, scheme: *skinny, message_bytes: [8, 128], representation: [cells, bits], network: wan-40}
