# Agents a < b < c < d by number, whatever their order here, shared by two flows.
country: GB
agents:
  c: {number: 101}
  a: {number: 99}
  d: {number: 102}
  b: {number: 100}
groups:
  team: {agents: [d, b, a, c]}
flows:
  one: {numbers: [02079460001], groups: [team], ring: 2s, sticky: 30d}
  two: {numbers: [02079460002], groups: [team]}
