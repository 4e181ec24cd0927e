# The site that `callwheel lab` runs when it is given none. Rings are short, to keep it brisk.
country: GB
agents:
  desk1: {number: 101}
  desk2: {number: 102}
  slow: {number: 103}
  silent: {number: 104}
  away: {number: 105}
  desk6: {number: 106}
  desk7: {number: 201}
  desk8: {number: 202}
groups:
  sales: {agents: [desk1, desk2, slow, silent, away, desk6]}
  backup: {agents: [desk7, desk8]}
flows:
  main:
    numbers: [02079460000]
    distribution: custom
    groups:
      - {group: sales, share: 70}
      - {group: backup, share: 30}
    ring: 2s
    cooldown: 500ms
