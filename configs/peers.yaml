name: peers
description: This code side by side with an earlier release, with MAESTRO, and with its own other protocols.

# TRANSCIPHER_BASELINE names a checkout of commit ff3abff, and TRANSCIPHER_MAESTRO the program `maestro`.
sweeps:
  - name: jolteon
    measure: compare
    batch: 100000
    sides: &with-the-baseline
      current: {}
      baseline: {peer: baseline}
    targets:
      - {figure: records_per_second, of: current, over: baseline, at_least: 4}
      - &small {figure: peak_memory, of: current, at_most: 400_000_000}

  - name: aes
    measure: compare
    scheme: aes-128-gcm
    message_bytes: 496
    batch: 20000
    sides:
      <<: *with-the-baseline
      MAESTRO: {peer: maestro, protocol: gf4-circuit, blocks: 100000}  # its fastest
    targets:
      - {figure: blocks_per_second, of: current, over: baseline, at_least: 2.7}
      - {figure: blocks_per_second, of: current, over: MAESTRO, at_least: 2}
      - *small

  - name: one-record
    measure: compare
    repetitions: 9
    sides: *with-the-baseline
    targets:
      - {figure: seconds_latency, of: current, over: baseline, at_most: 1}

  - name: analyze
    measure: compare
    task: analyze
    batch: 400000
    sides: *with-the-baseline
    targets:
      - {figure: records_per_second, of: current, over: baseline, at_least: 3}

  - name: encrypt
    measure: compare
    task: encrypt
    batch: 1000000
    sides: *with-the-baseline
    targets:
      - {figure: records_per_second, of: current, over: baseline, at_least: 5}

  - name: malicious-aes
    measure: compare
    scheme: aes-128-gcm
    message_bytes: 496
    batch: 4000
    sides:
      malicious-rep-ring: {protocol: malicious-rep-ring}
      MAESTRO: {peer: maestro, protocol: mal-gf4-circuit-opt, blocks: 50000}  # its fastest
    targets:
      - {figure: blocks_per_second, of: malicious-rep-ring, over: MAESTRO}
      - {figure: peak_memory, of: malicious-rep-ring, at_most: 1_500_000_000}

  - name: mascot
    measure: compare
    batch: 100
    devices: 1
    sides:
      current: {protocol: mascot}
      baseline: {protocol: mascot, peer: baseline}
    targets:
      - {figure: records_per_second, of: current, over: baseline, at_least: 1.3}
      - {figure: peak_memory, of: current, at_most: 1_500_000_000}
