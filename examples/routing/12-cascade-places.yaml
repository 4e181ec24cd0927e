# A cascade fills each group's places in turn.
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
  - a, b and c are busy
  - 50 callers dial 02079460001
  - expect 50 waiting in A
  - 30 callers dial 02079460001
  - expect 30 waiting in B
  - 20 callers dial 02079460001
  - expect 20 waiting in C
  - alice dials 02079460001
  - expect alice to get full
