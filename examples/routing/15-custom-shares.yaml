# Each group has one call, and then the one furthest below its share is next.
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
      distribution: custom
      groups:
        - {group: A, share: 50}
        - {group: B, share: 35}
        - {group: C, share: 15}
steps:
  - 10 short calls to 02079460001
  - expect a, b, c, a, b, a, b, a, c, a to ring
  - 90 short calls to 02079460001
  - expect 50 calls for A
  - expect 35 calls for B
  - expect 15 calls for C
