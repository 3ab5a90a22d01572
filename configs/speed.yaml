name: speed
description: The speed of the commands, and what each optimisation gains, on 128-byte Jolteon-64-192 records.

sweeps:
  - name: mascot  # bits against cells
    protocol: mascot
    representation: [cells, bits]
    batch: 16
    devices: 1
    timeout: 3600
    full: {batch: 100}

  - name: rounds
    scheme: [jolteon-forkskinny-64-192, jolteon-forkskinny-128-256]
    protocol: [embedded, replicated-ring]
    optimize: rounds
    repetitions: 1

  - name: latency-cells
    protocol: mascot
    representation: cells
    network: wan-40
    repetitions: 1

  - name: latency
    protocol: [mascot, yao]
    optimize: rounds
    network: wan-40
    repetitions: 1

  - name: bare-circuit
    protocol: [embedded, replicated-ring]
    batch: 10000
    repetitions: 5

  - name: throughput
    measure: command
    protocol: [embedded, replicated-ring]
    batch: [10000, 50000]
    repetitions: 5

  - name: throughput-one-malicious
    measure: command
    protocol: [rep4-ring, malicious-rep-ring]
    batch: 10000

  - name: mixed-lengths  # 78 to 177 bytes, which is 2% more blocks than the uniform batch has
    measure: command
    protocol: [embedded, replicated-ring]
    batch: 10000
    lengths: 100
    repetitions: 5

  - name: compilations
    measure: command
    protocol: replicated-ring
    batch: 10000
    lengths: 100
    cache: [empty, similar]
    repetitions: 1

  - name: scale
    measure: command
    protocol: [embedded, replicated-ring]
    batch: [100000, 1000000]
    repetitions: 1
    timeout: 3600
    full: {repetitions: 3}

  - name: one-record
    measure: command
    repetitions: 5

  - name: help
    measure: help
    repetitions: 5

  - name: device
    measure: device
    message_bytes: [1..128, 500]
