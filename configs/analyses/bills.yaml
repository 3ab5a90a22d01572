# Each household's monthly bill under a day and a night tariff, from half-hourly readings.
layout:
  - {name: kwh, type: u16, scale: 0.001}
derive:
  cost: kwh * (0.32 if 7 <= hour < 23 else 0.18)
outputs: [count, sum(kwh), sum(cost)]
group_by: [device, {window: 1mo}]
timezone: Europe/Berlin
min_group_size: 48
min_devices: 1  # the owner is meant to learn of single meters
