# Fair deals callers round the groups, and splits the places equally.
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
      distribution: fair
      places: 100
steps:
  - a, b and c are busy
  - alice dials 02079460001
  - bob dials 02079460001
  - carol dials 02079460001
  - expect alice to wait in A
  - expect bob to wait in B
  - expect carol to wait in C
  - 97 callers dial 02079460001
  - expect 34 waiting in A
  - expect 33 waiting in B
  - expect 33 waiting in C
  - dave dials 02079460001
  - expect dave to get full
