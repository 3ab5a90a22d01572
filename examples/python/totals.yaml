# One answer for each meter.
layout:
  - {name: watts, type: u16}
  - {name: temp, type: i16, scale: 0.1}
outputs: [count, sum(watts), max(temp)]
group_by: device
min_devices: 1  # the owner is meant to learn of single meters
