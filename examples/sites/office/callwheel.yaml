# Five people: three at desks, and two on mobiles who take what the desks miss.
timezone: Europe/London
country: GB
dial_in: [02079460009]         # the mobiles ring this to switch themselves ON and OFF

pbx:
  main: {secret: "${AMI_SECRET}"}

agents:
  front: {number: 101}
  sales: {number: 102}
  accounts: {number: 103}
  van-1: {number: 07700900001, dial: PJSIP/07700900001@trunk}
  van-2: {number: 07700900002, dial: PJSIP/07700900002@trunk}

groups:
  desks: {agents: [front, sales, accounts]}
  mobiles: {agents: [van-1, van-2]}

flows:
  main:
    numbers: [02079460000]
    groups: [desks, mobiles]
    sticky: 7d
    mobile_caller_id: 02079460000
    max_wait: 2m
    then:
      otherwise: {mailbox: 100@default}
