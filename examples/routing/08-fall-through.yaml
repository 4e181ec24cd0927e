# An unanswered ring moves the mark too.
site: sites/four-agents.yaml
steps:
  - 1 short call to 02079460001
  - expect a to ring
  - expect the mark at a
  - b does not answer
  - alice dials 02079460001
  - expect b, then c to ring
  - expect alice to talk to c
  - expect the mark at c
