# A place in the first group comes before a free agent of the second.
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
      groups:
        - {group: A, places: 50}
        - {group: B, places: 30}
        - {group: C, places: 20}
steps:
  - a is busy
  - alice dials 02079460001
  - expect alice to wait in A
  - expect nobody to ring
