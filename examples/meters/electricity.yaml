message_bytes: 46
layout:
  - {name: kwh, type: u32, order: big, offset: 29, scale: 0.001}
outputs: [increase(kwh)]
group_by: {window: 1d}
timezone: Europe/Berlin
time: received
min_devices: 5
