# Places need not follow the shares.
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
        - {group: A, share: 50, places: 50}
        - {group: B, share: 50, places: 20}
steps:
  - a and b are busy
  - 40 callers dial 02079460001
  - expect 20 waiting in A
  - expect 20 waiting in B
  - 30 callers dial 02079460001
  - expect 50 waiting in A
  - expect 20 waiting in B
  - alice dials 02079460001
  - expect alice to get full
