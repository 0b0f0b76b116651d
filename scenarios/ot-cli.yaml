# Nordic's OpenThread images among built-in nodes: two routers in a line of four, and a sleepy child.
# Build ot-nrf528xx with UART_trans and soft_crypto, and put the two ELFs into images/ beside this file.
duration: 3min
nodes:
  gw: {role: border-router}
  near: {firmware: {image: images/ot-cli-ftd.elf, chip: nrf52840}}
  relay: {}
  far: {firmware: {image: images/ot-cli-ftd.elf, chip: nrf52840}}
  sensor: {firmware: {image: images/ot-cli-mtd.elf, chip: nrf52840}, role: sleepy, poll: 2s}
links:
  - {between: [gw, near], path_loss: 70dB}
  - {between: [near, relay], path_loss: 70dB}
  - {between: [relay, far], path_loss: 70dB}
  - {between: [near, sensor], path_loss: 70dB}

flows:
  short: {from: gw, to: far, protocol: ping, traffic: {every: 1s, size: 16B}, stop: 1min}
  long: {from: gw, to: far, protocol: ping, traffic: {every: 1s, size: 600B}, start: 1min, stop: 2min}
  back: {from: far, to: gw, protocol: ping, traffic: {every: 1s, size: 600B}, start: 2min}
  readings: {from: sensor, to: server, protocol: udp, traffic: {every: 10s, size: 32B}}

expect:
  flows.short.hops: {min: 3, max: 3}
  flows.short.reliability: {min: 99%}
  flows.long.reliability: {min: 99%}
  flows.back.reliability: {min: 99%}
  flows.readings.reliability: {min: 90%}
  nodes.sensor.radio_duty_cycle: {max: 2%}
