# Makes this repository a Zephyr module. West looks for this file at the root.
name: transcipher
build:
  cmake: device_firmware/zephyr
  kconfig: device_firmware/zephyr/Kconfig
