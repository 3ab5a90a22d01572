name: macs
description: The tables of the Sonikku, ZMAC and MT06 papers, and what their schemes cost in MPC.

# Key set-up is recorded apart from the work for a message (setup_cycles, setup_gates), and the report says how each
# table counts it.

sweeps:
  - name: sonikku-table-2
    measure: device
    scheme:
      - zmac-skinny-64-192
      - zmac-skinny-128-256
      - babysonic-forkskinny-128-256
      - darksonic-forkskinny-64-192
      - darksonic-forkskinny-128-256
      - supersonic-forkskinny-64-192
      - supersonic-forkskinny-128-256
    profile: [small, fast]  # small makes one call at a time, as the paper's code does
    message_bytes: [16, 95, 4096]
    full: {message_bytes: [16, 95, 4096, 65536]}

  - name: sonikku-table-3
    measure: cost
    scheme: [zae-skinny-64-192, zae-skinny-128-256, sonicae-forkskinny-64-192, sonicae-forkskinny-128-256]
    message_bytes: [16, 95, 4096, 65536]

  - name: aes-ni  # ZMAC's Table 3 and MT06's Table 2, in one run
    measure: host
    scheme:
      - pmac1-deoxys-bc-256
      - zmac-deoxys-bc-256
      - zmac-deoxys-bc-384
      - zae-deoxys-bc-256
      - zae-deoxys-bc-384
      - zmac-skinny-128-256
      - zae-skinny-128-256
      - openssl-cmac-aes-128
      - cmac-aes-128
      - pc-mac-aes-128-d1
      - pc-mac-aes-128-d5
      - pc-mac-aes-128-d17
      - mt-mac-aes-128
    message_bytes: 65536
    repetitions: 5

  - name: aes-ni-with-ad
    measure: host
    scheme: [zae-deoxys-bc-256, zae-deoxys-bc-384, zae-skinny-128-256]
    message_bytes: 65536
    ad_bytes: 65536
    repetitions: 5

  - name: mt06-table-1
    measure: cost
    scheme: &mt06 [cmac-aes-128, pc-mac-aes-128-d1, pc-mac-aes-128-d5, pc-mac-aes-128-d17, mt-mac-aes-128]
    message_bytes: &periods [304, 592]  # 18 blocks apart, which is a whole number of periods of each PC-MAC

  - name: mt06-table-2
    measure: device
    scheme: *mt06
    message_bytes: *periods

  - name: mpc-cost
    measure: cost
    scheme:
      - zmac-skinny-64-192
      - zmac-skinny-128-256
      - zmac-skinny-128-384
      - zmac-deoxys-bc-256
      - zmac-deoxys-bc-384
      - babysonic-forkskinny-128-256
      - darksonic-forkskinny-64-192
      - darksonic-forkskinny-128-256
      - supersonic-forkskinny-64-192
      - supersonic-forkskinny-128-256
      - pmac1-skinny-128-256
      - pmac1-deoxys-bc-256
      - pmac2x-skinny-64-192
      - pmac2x-skinny-128-256
      - cmac-aes-128
      - pc-mac-aes-128-d1
      - pc-mac-aes-128-d5
      - pc-mac-aes-128-d17
      - mt-mac-aes-128
      - zae-skinny-128-384
      - zae-deoxys-bc-256
      - zae-deoxys-bc-384
    message_bytes: [16, 95]
    full: {message_bytes: [16, 95, 1024]}

  - name: mpc
    scheme:
      - zmac-deoxys-bc-256
      - zmac-skinny-128-256
      - supersonic-forkskinny-128-256
      - mt-mac-aes-128
      - pc-mac-aes-128-d5
      - cmac-aes-128
    message_bytes: 95
    batch: 1000
    full: {protocol: [embedded, replicated-ring, malicious-rep-ring]}
