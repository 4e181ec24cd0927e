# Callwheel's file, for FreePBX: docs/freepbx.md has the steps. After a change: `callwheel check`, `callwheel reload`.
timezone: UTC                  # such as Europe/London
country: GB                    # how national numbers are read: GB, US, IN, DE, ...

pbx:
  main:
    ami: 127.0.0.1:5038
    username: callwheel
    secret: FRESH_SECRET
    state: hint:{number}@ext-local   # do-not-disturb shows only in the hint

agents:                        # by their extensions; the phone itself rings, never its voicemail
  a: {number: 101, name: Desk one}
  b: {number: 102, name: Desk two}

groups:
  sales: {agents: [a, b]}

flows:
  main:
    numbers: [02079460000]     # the DIDs of your inbound routes
    groups: [sales]
    ring: 20s                  # then the next agent is tried
    cooldown: 5s               # an agent gets no call for so long after missing one
    waiting: 100               # callers in line: 0, a number, or unlimited
    max_wait: 5m               # or unlimited
    unstaffed_wait: 1m         # how long callers wait with nobody ON; or never
