# Alice and Bob can read the door. Carol, whose keys are another group's, cannot.
duration: 20s
nodes:
  gateway: {role: border-router, position: [0, 0]}
  door: {role: end-device, position: [10, 0]}
flows:
  opened: {from: door, to: server, protocol: tcp, traffic: {every: 2s, size: 32B}, groupkey: {group: staff}}
groupkey:
  groups: {staff: [alice, bob], guests: [bob, carol]}
expect:
  flows.opened.readers.carol.decrypted: {max: 0}
