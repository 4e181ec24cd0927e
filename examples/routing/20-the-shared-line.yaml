# A caller in the shared line goes to whichever group is free first.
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
steps:
  - a and b are busy
  - alice dials 02079460001
  - expect alice to wait
  - b hangs up
  - expect alice to talk to b
