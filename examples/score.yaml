# For score.mpc: how a reading is packed, and the shape of the owner's model.
layout:
  - {name: watts, type: u16}
  - {name: temp, type: i16, scale: 0.1}
parameters:
  - {name: weights, type: i16, scale: 0.0001, count: 2}
  - {name: bias, type: i16, scale: 0.001}
