name: tutorial
networks:
  city: {rtt_ms: 10, jitter_ms: 1, mbit_per_s: 100}
sweeps:
  - name: short-readings
    scheme: [umbreon-forkskinny-64-192, ascon-aead128]
    message_bytes: 16
    batch: 100
    network: [direct, city]
    repetitions: 1
