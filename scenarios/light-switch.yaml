# A switch on a battery toggles a lamp two hops away, and logs what its sensor measures.
duration: 60s
defaults:
  firmware: {application: light-switch}

nodes:
  switch:
    role: sleepy
    battery: 220mAh
    devices:
      - button: {name: b1, pin: P0.11}
      - sht4x: {bus: i2c0, temperature: light-switch/room.csv, humidity: light-switch/room.csv}
  relay: {}
  lamp:
    devices:
      - led: {name: light, pin: P0.13, active: low}

links:
  - {between: [switch, relay], path_loss: 70dB}
  - {between: [relay, lamp], path_loss: 70dB}

events:
  - {at: 2s, every: 5s, for: 200ms, press: {node: switch, button: b1}}

expect:
  nodes.lamp.devices.light.missed: {max: 0}
  nodes.lamp.devices.light.press_to_light_ms.max: {max: 200}
