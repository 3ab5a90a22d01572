name: year
description: Monthly time-of-use bills for 300 meters, from a tenth of a year of half-hourly readings to a whole one.

sweeps:
  - name: bills
    measure: compare
    task: bills
    batch: [525600, 1752000, 5256000]
    devices: 300
    repetitions: 1
    timeout: 3600
    sides:
      current: {}
    targets:
      - {figure: peak_memory, of: current, at_most: 600_000_000}
      - {figure: records_per_second, of: current}
