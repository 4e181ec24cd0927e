# A sales line: 70% of calls stay in-house, and 30% go to an outsourcer with 20 lines.
timezone: Europe/London
country: GB

pbx:
  main: {secret: "${AMI_SECRET}"}

agents:
  sales-1: {number: 101}
  sales-2: {number: 102}
  outsourcer: {number: 02079460500, dial: PJSIP/02079460500@trunk, capacity: 20, sticky: false}
  billing-1: {number: 111}

groups:
  in-house: {agents: [sales-1, sales-2]}
  partner: {agents: [outsourcer]}
  billing: {agents: [billing-1]}

flows:
  sales:
    numbers: [02079460000]
    distribution: custom
    groups: [{group: in-house, share: 70}, {group: partner, share: 30}]
    sticky: 30d
  billing:
    numbers: [02079460001]
    groups: [billing]
