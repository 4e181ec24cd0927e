# An agent who turns ON takes their place by number.
site: sites/four-agents.yaml
steps:
  - c is OFF
  - 3 short calls to 02079460001
  - expect a, b, d to ring
  - c turns ON
  - alice dials 02079460001
  - expect a to ring
  - expect the mark at a
