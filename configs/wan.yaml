name: wan
description: What delay and bandwidth cost, and whether the emulated network gives what it is set to.

sweeps:
  - name: schemes
    scheme: [jolteon-forkskinny-64-192, ascon-aead128, aes-128-gcm]
    message_bytes: [8, 128]
    batch: 100
    network: [direct, wan-40, wan-100]
    full: {message_bytes: [8, 128, 500], network: [direct, lan, wan-40, wan-100]}

  - name: schemes-other-models
    scheme: [jolteon-forkskinny-64-192, ascon-aead128, aes-128-gcm]
    protocol: [malicious-rep-ring, yao]
    batch: 100
    network: wan-40
    full: {message_bytes: [8, 128, 500], network: [wan-40, wan-100]}

  - name: fewer-rounds
    optimize: rounds
    batch: 100
    network: [direct, wan-40, wan-100]

  - name: protocols
    protocol: [replicated-ring, yao]
    batch: 10
    network: [direct, lan, wan-40, wan-100]
    full: {protocol: [replicated-ring, malicious-rep-ring, semi, yao, mascot], timeout: 3600}
