# The load of a street, hour by hour. An hour with fewer than five readings or three meters is withheld.
layout:
  - {name: watts, type: u16}
  - {name: temp, type: i16, scale: 0.1}
outputs:
  - count
  - mean(watts)
  - max(watts)
  - count_above(watts, 2000)
  - histogram(watts, 0, 250, 500, 1000, 2000, 4000)
  - min(temp)
group_by: {window: 1h}
min_group_size: 5
min_devices: 3
