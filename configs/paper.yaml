name: paper
description: >-
  Table 2 and Figures 4, 5, 7 and 8 of the Eevee paper, under MASCOT, in its representation (cells) and in ours (bits).

# The batches are the largest that fit 150 minutes on two cores, and the LAN is plain loopback. A time on which a claim
# rests is taken three times. Below the paper's batch it is also taken for one record, which shows what the rounds cost.
# The sweeps named "others" only fill the figures. `--full` runs every experiment at the paper's batch size, and
# the first sweep of each experiment then holds all its points.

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

  # Figures 5 and 8a. `bits` is about ten times cheaper than `cells`, and so gets larger batches.
  - &cells
    name: lan
    scheme: [jolteon-forkskinny-64-192, ctr-htmac-skinny-128-256, ctr-pmac-skinny-128-256]
    message_bytes: 8
    protocol: mascot
    representation: cells
    batch: [1, 4, 32, 160]
    devices: 1
    timeout: 7200
    full: &full
      message_bytes: [8, 128]
      batch: paper
      network: lan
      repetitions: 3
      timeout: 200000
      representation: [cells, bits]
      scheme:
        - jolteon-forkskinny-64-192
        - jolteon-forkskinny-128-256
        - umbreon-forkskinny-64-192
        - umbreon-forkskinny-128-256
        - espeon-forkskinny-128-384
        - ctr-htmac-skinny-128-256
        - ctr-pmac-skinny-128-256
  - &bits {<<: *cells, name: lan-bits, representation: bits, batch: [1, 4, 32, 128]}
  - &others
    <<: *cells
    name: lan-others
    scheme: [jolteon-forkskinny-128-256, umbreon-forkskinny-64-192, umbreon-forkskinny-128-256, espeon-forkskinny-128-384]
    batch: 32
    repetitions: 1
  - {<<: *others, name: lan-others-bits, representation: bits, batch: 128}

  - &medium
    <<: *cells
    name: lan-128
    scheme:
      - jolteon-forkskinny-64-192
      - umbreon-forkskinny-64-192
      - umbreon-forkskinny-128-256
      - espeon-forkskinny-128-384
      - ctr-pmac-skinny-128-256
    message_bytes: 128
    batch: [1, 4]
  - {<<: *medium, name: lan-128-bits, representation: bits, batch: [1, 16]}
  - &medium-others
    <<: *medium
    name: lan-128-others
    scheme: [jolteon-forkskinny-128-256, ctr-htmac-skinny-128-256]
    batch: 4
    repetitions: 1
  - {<<: *medium-others, name: lan-128-others-bits, representation: bits, batch: 16}

  - &long
    <<: *cells
    name: lan-500
    scheme: &pair [jolteon-forkskinny-64-192, ctr-htmac-skinny-128-256]
    message_bytes: 500
    batch: [1, 2, 5]
    full: {<<: *full, message_bytes: 500}
  - {<<: *long, name: lan-500-bits, representation: bits, batch: [1, 4]}
  - &long-others
    <<: *long
    name: lan-500-others
    scheme:
      - jolteon-forkskinny-128-256
      - umbreon-forkskinny-64-192
      - umbreon-forkskinny-128-256
      - espeon-forkskinny-128-384
      - ctr-pmac-skinny-128-256
    batch: 2
    repetitions: 1
  - {<<: *long-others, name: lan-500-others-bits, representation: bits, batch: 4}

  # What a user would set against Eevee today.
  - &standards
    <<: *bits
    name: standards
    scheme: &today [ascon-aead128, aes-128-gcm]
    batch: 128
    full: {<<: *full, scheme: *today, message_bytes: [8, 128, 500], representation: bits}
  - {<<: *standards, name: standards-128, message_bytes: 128, batch: 16}
  - {<<: *standards, name: standards-500, message_bytes: 500, batch: 4}

  # Figure 4. Most of its gains are so near a threshold that only the paper's own batch decides them.
  - &aes
    <<: *cells
    name: aes
    scheme: [jolteon-aes-128, aes-128-gcm]
    message_bytes: 100
    parties: 3
    representation: [cells, bits]
    batch: paper
    full:
      <<: *full
      scheme: [jolteon-aes-128, espeon-aes-128, aes-128-gcm, aes-128-gcm-siv]
      message_bytes: [8, 16, 32, 64, 100, 500]
  - &siv {<<: *aes, name: aes-siv, scheme: [espeon-aes-128, aes-128-gcm-siv], batch: [1, 50]}
  - {<<: *siv, name: aes-siv-cells, representation: cells, batch: paper}

  # Figure 8b
  - &five
    <<: *cells
    name: parties
    scheme: *pair
    parties: 5
    batch: [1, 4]
    full: {<<: *full, parties: [3, 4, 5]}
  - &five-bits {<<: *five, name: parties-bits, representation: bits, batch: [1, 32, 200]}
  # At 200, Jolteon's rounds still hide what a further record costs.
  - {<<: *five-bits, name: parties-bits-jolteon, scheme: jolteon-forkskinny-64-192, batch: 500}
  - &fewer {<<: *five, name: parties-others, parties: [3, 4], batch: 4, repetitions: 1}
  - {<<: *fewer, name: parties-others-bits, representation: bits, batch: 32}

  # Figure 8c
  - &wan
    <<: *cells
    name: wan
    scheme: [jolteon-forkskinny-64-192, ctr-pmac-skinny-128-256]
    message_bytes: 128
    network: wan-40
    batch: 2
    full: {<<: *full, network: wan-40}
  - {<<: *wan, name: wan-bits, representation: bits, batch: 16}
  - {<<: *wan, name: wan-others, network: direct, repetitions: 1}
