# Each meter's total and how steady its load is, but never a single reading.
layout:
  - {name: watts, type: u16}
  - {name: temp, type: i16, scale: 0.1}
outputs:
  - sum(watts)
  - variance(watts)
group_by: device
min_group_size: 4
min_devices: 1  # the owner is meant to learn of single meters
