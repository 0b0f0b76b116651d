# Five Thread networks in a row, on one channel. Each overlaps its neighbours by 30 m, and has 25 routers and
# 975 sleepy sensors. In each, one block of sensors pings the middle router.
duration: 10min
defaults: {backend: native}

topology:
  - {grid: [5, 5], spacing: 30, origin: [0, 0], prefix: a-r, group: a-routers}
  - {random: 950, area: [130, 130], origin: [-5, -5], seed: 1, prefix: a-s, group: a-sensors}
  - {random: 25, area: [20, 20], origin: [0, 0], seed: 6, prefix: a-t, group: a-talkers}
  - {grid: [5, 5], spacing: 30, origin: [100, 0], prefix: b-r, group: b-routers}
  - {random: 950, area: [130, 130], origin: [95, -5], seed: 2, prefix: b-s, group: b-sensors}
  - {random: 25, area: [20, 20], origin: [100, 0], seed: 7, prefix: b-t, group: b-talkers}
  - {grid: [5, 5], spacing: 30, origin: [200, 0], prefix: c-r, group: c-routers}
  - {random: 950, area: [130, 130], origin: [195, -5], seed: 3, prefix: c-s, group: c-sensors}
  - {random: 25, area: [20, 20], origin: [200, 0], seed: 8, prefix: c-t, group: c-talkers}
  - {grid: [5, 5], spacing: 30, origin: [300, 0], prefix: d-r, group: d-routers}
  - {random: 950, area: [130, 130], origin: [295, -5], seed: 4, prefix: d-s, group: d-sensors}
  - {random: 25, area: [20, 20], origin: [300, 0], seed: 9, prefix: d-t, group: d-talkers}
  - {grid: [5, 5], spacing: 30, origin: [400, 0], prefix: e-r, group: e-routers}
  - {random: 950, area: [130, 130], origin: [395, -5], seed: 5, prefix: e-s, group: e-sensors}
  - {random: 25, area: [20, 20], origin: [400, 0], seed: 10, prefix: e-t, group: e-talkers}
groups:
  a-routers: {network: a}
  a-sensors: {network: a, role: sleepy, poll: 1min}
  a-talkers: {network: a, role: sleepy, poll: 5s}
  b-routers: {network: b}
  b-sensors: {network: b, role: sleepy, poll: 1min}
  b-talkers: {network: b, role: sleepy, poll: 5s}
  c-routers: {network: c}
  c-sensors: {network: c, role: sleepy, poll: 1min}
  c-talkers: {network: c, role: sleepy, poll: 5s}
  d-routers: {network: d}
  d-sensors: {network: d, role: sleepy, poll: 1min}
  d-talkers: {network: d, role: sleepy, poll: 5s}
  e-routers: {network: e}
  e-sensors: {network: e, role: sleepy, poll: 1min}
  e-talkers: {network: e, role: sleepy, poll: 5s}

flow_defaults: {protocol: ping, traffic: {every: 1min, size: 32B}}
flows:
  a: {from: a-talkers, to: a-r12}
  b: {from: b-talkers, to: b-r12}
  c: {from: c-talkers, to: c-r12}
  d: {from: d-talkers, to: d-r12}
  e: {from: e-talkers, to: e-r12}

expect:
  nodes.*.joined_s: {max: 1800}
  mesh.most_partitions: {max: 1}
  flows.*.reliability: {min: 95%}
