# Eight emulated meters, whose owner learns the load of the neighbourhood and no household's own.
# docker-compose.yml uses this file with its own addresses.
parties: ["127.0.0.1:7000", "127.0.0.1:7010", "127.0.0.1:7020"]
broker: 127.0.0.1:8883
devices: [meter-1, meter-2, meter-3, meter-4, meter-5, meter-6, meter-7, meter-8]
emulate: true
analysis:
  layout:
    - {name: watts, type: u16}
    - {name: temp, type: i16, scale: 0.1}
  outputs: ["count", "sum(watts)", "mean(watts)", "mean(temp)"]
  group_by: {window: 2s}
  min_group_size: 5
  min_devices: 5
batch: {wait: 2}
