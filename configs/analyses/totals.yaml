# One answer for the whole batch.
layout:
  - {name: watts, type: u16}
  - {name: temp, type: i16, scale: 0.1}
outputs:
  - count
  - sum(watts)
  - mean(temp)
  - max(watts)
min_devices: 3
