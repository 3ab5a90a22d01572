name: deployed
description: A DLMS frame and a LoRaWAN uplink, beside Umbreon and Jolteon on the same message and header.

sweeps:
  - name: dlms-circuit
    measure: cost
    <<: &dlms
      scheme: [dlms-aes-128, umbreon-forkskinny-64-192, jolteon-forkskinny-64-192]
      message_bytes: 200
      ad_bytes: 1

  - name: lorawan-circuit
    measure: cost
    <<: &lorawan
      scheme: [lorawan-1.0, umbreon-forkskinny-64-192, jolteon-forkskinny-64-192]
      message_bytes: 12
      ad_bytes: 9

  - {name: dlms, <<: *dlms, batch: 10000}
  - {name: lorawan, <<: *lorawan, batch: 10000}

  - {name: dlms-one-malicious, <<: *dlms, protocol: malicious-rep-ring, batch: 500, full: {batch: 5000}}
  - {name: lorawan-one-malicious, <<: *lorawan, protocol: malicious-rep-ring, batch: 2000, full: {batch: 20000}}

  - name: dlms-two-parties
    <<: [*dlms, &mascot {protocol: mascot, devices: 1, full: {batch: 100, timeout: 3600}}]
    batch: 4

  - {name: lorawan-two-parties, <<: [*lorawan, *mascot], batch: 16}
