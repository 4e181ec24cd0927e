# A cascade reaches a group only when those before it cannot take the call.
site:
  agents:
    a: {number: 101}
    b: {number: 102}
    c: {number: 103}
  groups:
    A: {agents: [a]}
    B: {agents: [b]}
    C: {agents: [c]}
  flows:
    main:
      numbers: [02079460001]
      groups: [A, B, C]
      waiting: 0
steps:
  - a is OFF
  - alice dials 02079460001
  - expect alice to talk to b
  - bob dials 02079460001
  - expect bob to talk to c
  - carol dials 02079460001
  - expect carol to get full
