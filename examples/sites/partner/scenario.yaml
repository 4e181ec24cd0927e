site: callwheel.yaml
steps:
  - 10 short calls to 02079460000
  - expect 7 calls for in-house
  - expect 3 calls for partner
  # The partner takes several calls at once, and nobody sticks to it.
  - sales-1 and sales-2 turn OFF
  - first dials 02079460000
  - second dials 02079460000
  - expect first to talk to outsourcer
  - expect second to talk to outsourcer
  - everyone hangs up
  - sales-1 turns ON
  - first dials 02079460000
  - expect first to talk to sales-1
  - sales-1 transfers to 02079460001
  - expect first to talk to billing-1
  - expect sales-1 to be free
