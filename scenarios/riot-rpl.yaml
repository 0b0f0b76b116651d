# RIOT's examples/networking/gnrc/networking on both chips in one RPL mesh, three hops deep.
# Put your images for cc2538dk and nrf52840dk into images/. The radio is interface 5 in both.
duration: 2min
warmup: 30s
drain: 2s
defaults:
  firmware: {image: images/riot-gnrc-cc2538.elf, chip: cc2538}
nodes:
  root: {id: 1, boot_commands: ["ifconfig 5 add 2001:db8::1", "rpl root 1 2001:db8::1", udp server start 8808]}
  nordic: {id: 2}
  ti: {id: 3}
  far-nordic: {id: 4}
  far-ti: {id: 5}
groups:
  nordics:
    nodes: [nordic, far-nordic]
    firmware: {image: images/riot-gnrc-nrf52840.elf, chip: nrf52840}
  senders: {nodes: [nordic, ti, far-nordic, far-ti]}
links:
  - {between: [root, nordic], path_loss: 70dB}
  - {between: [nordic, ti], path_loss: 70dB}
  - {between: [ti, far-nordic], path_loss: 70dB}
  - {between: [ti, far-ti], path_loss: 70dB}
flows:
  readings:
    from: senders
    to: root
    protocol: log
    size: 5B
    sent: 'Success: sent 5 byte'
    received: 'Received UDP data from \[(?P<address>[0-9a-f:]+)'
events:
  - {at: 0ms, console: {node: nordic, send: "udp send [2001:db8::1]:8808 hello 100 1000000"}}
  - {at: 250ms, console: {node: ti, send: "udp send [2001:db8::1]:8808 hello 100 1000000"}}
  - {at: 500ms, console: {node: far-nordic, send: "udp send [2001:db8::1]:8808 hello 100 1000000"}}
  - {at: 750ms, console: {node: far-ti, send: "udp send [2001:db8::1]:8808 hello 100 1000000"}}
  - {at: 110s, console: {node: root, send: "ping 2001:db8::5"}}
expect:
  flows.readings.reliability: {min: 0.99}
