# Three hosts and a broker, secure even if one of the hosts is malicious. Put in your own names.
protocol: malicious-rep-ring
parties: ["a.example.org:7000", "b.example.org:7000", "c.example.org:7000"]
broker: mqtt.example.org:8883
devices: [kitchen, garage, attic]
analysis:
  layout: [{name: watts, type: u16}]
  outputs: ["count", "sum(watts)", "max(watts)"]
  group_by: {window: 1h}
  min_group_size: 3
  min_devices: 3
batch: {wait: 5m, patience: 1d}  # after the window's end: for stragglers, and for enough devices
timeouts: {engine: 600, stop: 600}
