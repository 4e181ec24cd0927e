# An unanswered call goes on to the next group at once.
site:
  agents:
    a: {number: 101}
    b: {number: 102}
  groups:
    A: {agents: [a]}
    B: {agents: [b]}
  flows:
    main:
      numbers: [02079460001]
      groups: [A, B]
      places: 10
      ring: 2s
steps:
  - a does not answer
  - alice dials 02079460001
  - expect a, then b to ring
  - expect alice to talk to b
