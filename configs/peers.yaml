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
      # Python's start and the building of the circuit, on one core, take a quarter of the time and hold this back.
      - {figure: records_per_second, of: current, over: baseline, at_least: 4}
      - &small {figure: peak_memory, of: current, at_most: 400_000_000}

  - name: aes
    measure: compare
    scheme: aes-128-gcm
    message_bytes: 496
    batch: 20000
    sides:
      <<: *with-the-baseline
      # Its lut256 protocols are several times slower than these.
      MAESTRO gf4: {peer: maestro, protocol: gf4-circuit, blocks: 250000}
      MAESTRO chida: {peer: maestro, protocol: chida, blocks: 250000}
      MAESTRO lut16: {peer: maestro, protocol: lut16, blocks: 250000}
    targets:
      - {figure: blocks_per_second, of: current, over: baseline, at_least: 2.7}
      - {figure: blocks_per_second, of: current, over: [MAESTRO gf4, MAESTRO chida, MAESTRO lut16], at_least: 2}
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
      # This is one run, so the launcher reads all records and builds the circuit before the parties start.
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
      MAESTRO gf4: {peer: maestro, protocol: mal-gf4-circuit-opt, blocks: 62500}
      MAESTRO lut16: {peer: maestro, protocol: mal-lut16-ohv, blocks: 62500}
    targets:
      - {figure: blocks_per_second, of: malicious-rep-ring, over: [MAESTRO gf4, MAESTRO lut16]}
      - {figure: peak_memory, of: malicious-rep-ring, at_most: 1_500_000_000}

  - name: mascot
    measure: compare
    batch: 100
    devices: 1
    sides:
      current: {protocol: mascot}
      baseline: {protocol: mascot, peer: baseline}
    targets:
      # Nearly all of the time is MP-SPDZ making triples, and both sides need as many for the records.
      - {figure: records_per_second, of: current, over: baseline, at_least: 1.3}
      - {figure: peak_memory, of: current, at_most: 1_500_000_000}

  - name: rep4
    measure: compare
    batch: 25000  # about one full run of rep4-ring
    sides:
      rep4-ring: {protocol: rep4-ring}
      malicious-rep-ring: {protocol: malicious-rep-ring}
      baseline: {protocol: malicious-rep-ring, peer: baseline}
    targets:
      - {figure: records_per_second, of: rep4-ring, over: baseline, at_least: 6}
      - {figure: records_per_second, of: rep4-ring, over: malicious-rep-ring, at_least: 6}
      - {figure: records_per_second, of: malicious-rep-ring, over: baseline}
      - {figure: peak_memory, of: rep4-ring, at_most: 1_500_000_000}
      - {figure: peak_memory, of: malicious-rep-ring, at_most: 1_500_000_000}

  - name: tables
    measure: compare
    task: engine
    batch: 100
    devices: 1
    timeout: 3600
    sides:
      tables: {protocol: mascot, representation: tables}
      cells: {protocol: mascot, representation: cells}
      bits: {protocol: mascot}
    targets:
      - {figure: seconds_online, of: cells, over: tables, at_least: 15}
      - {figure: bytes_online, of: tables, over: bits, at_most: 1}
      - {figure: seconds_total, of: tables, over: cells, at_most: 2}
      - {figure: seconds_online, of: bits, over: tables}
      - {figure: seconds_total, of: tables, over: bits}
      - {figure: peak_memory, of: tables, at_most: 1_500_000_000}
      - {figure: peak_memory, of: cells, at_most: 1_500_000_000}
      - {figure: peak_memory, of: bits, at_most: 1_500_000_000}
