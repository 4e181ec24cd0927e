# Callwheel's file. After a change: `callwheel check`, then `callwheel reload`.
timezone: UTC                  # such as Europe/London; hourly counts follow it
country: GB                    # how national numbers are read: GB, US, IN, DE, ...

pbx:
  main:
    ami: 127.0.0.1:5038
    username: callwheel
    secret: FRESH_SECRET

agents:                        # each rings, and is watched on, PJSIP/<number>
  a: {number: 101, name: Desk one}
  b: {number: 102, name: Desk two}
  c: {number: 103, name: Desk three}
  # d: {number: 07700900123, dial: PJSIP/07700900123@trunk}

groups:
  sales:
    agents: [a, b, c]
    strategy: equal            # or in_order

flows:
  main:
    numbers: [02079460000]     # what callers dial
    groups: [sales]
    distribution: cascade      # or fair, or custom with a share for each group
    ring: 20s                  # then the next agent is tried
    cooldown: 5s               # an agent gets no call for so long after missing one
    waiting: 100               # callers in line: 0, a number, or unlimited
    max_wait: 5m               # or unlimited
    unstaffed_wait: 1m         # how long callers wait with nobody ON; or never
    # sticky: 30d              # a caller goes first to whoever talked to them last
