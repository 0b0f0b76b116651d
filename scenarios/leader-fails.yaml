# Whichever of nine nodes leads loses its power, and the others elect a new leader.
duration: 5min
defaults: {backend: native}
topology: {grid: [3, 3], spacing: 30}

events:
  - {at: 10s, power_off: {role: leader}}
  - {at: 4min, name: elected, console: {node: {role: leader}, send: state, expect: leader}}
  - {at: 4min, name: reachable, console: {node: {role: router}, send: "ping ff03::2", expect: bytes from}}

expect:
  mesh.heal_s: {max: 200}
