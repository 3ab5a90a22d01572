message_bytes: 6
layout:
  - {name: m3, type: u32, offset: 1, scale: 0.001}
outputs: [increase(m3)]
group_by: {window: 1d}
timezone: Europe/Berlin
time: received
min_devices: 5
