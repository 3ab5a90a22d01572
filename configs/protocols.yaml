name: protocols
description: Every protocol on one workload, and the main schemes under each threat model.

sweeps:
  - name: honest-majority
    protocol: [embedded, replicated-ring, replicated-bin, rep4-ring, malicious-rep-ring, malicious-rep-bin]
    batch: 1000
    full: {batch: 10000}

  - name: shamir
    protocol: shamir
    batch: 100
    full: {batch: 1000, parties: [3, 5]}

  - name: semi-honest
    protocol: [semi, semi2k, semi-bin, yao]
    batch: 100
    full: {batch: 1000}

  - name: malicious
    protocol: [mascot, spdz2k, tinier]
    batch: 8
    devices: 1
    full: {batch: 100, timeout: 3600}

  - name: schemes
    scheme: &schemes [jolteon-forkskinny-64-192, ascon-aead128, aes-128-gcm]
    message_bytes: [8, 128, 500]
    protocol: embedded
    batch: 1000

  - name: schemes-one-malicious
    scheme: *schemes
    message_bytes: [8, 128]
    protocol: [malicious-rep-ring, rep4-ring]
    batch: 1000
    full: {message_bytes: [8, 128, 500]}

  - name: schemes-two-parties
    scheme: *schemes
    message_bytes: [8, 128]
    protocol: yao
    batch: 100
    full: {message_bytes: [8, 128, 500], protocol: [yao, semi]}

  - name: crossover  # where Ascon's serial depth catches up with it
    measure: cost
    scheme: [jolteon-forkskinny-64-192, jolteon-forkskinny-128-256, ascon-aead128, aes-128-gcm]
    message_bytes: [8, 16, 32, 64, 96, 112, 128, 192, 256, 320, 384, 512]
