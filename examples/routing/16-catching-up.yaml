# A group that was closed is favoured until it has caught up.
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
      distribution: custom
      groups:
        - {group: A, share: 50}
        - {group: B, share: 50}
steps:
  - b is OFF
  - 10 short calls to 02079460001
  - expect a to ring 10 times
  - b turns ON
  - 14 short calls to 02079460001
  - expect b to ring 10 times
  - expect a, b, a, b to ring
