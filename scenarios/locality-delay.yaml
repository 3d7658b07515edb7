# Delay scheduling: how many nodes a request lets pass, in the hope of the one that has its data.
# Ten jobs each prefer another of ten idle nodes, and take twice as long anywhere else.
#
# Nodes report in order. With a delay of 0.4 a request passes over 4 of them, and from the fifth on
# its rack will do. So the jobs for a-0 to a-4 are local, and so is that for b-0, the first of its
# rack to report; the other four run on b-0 as well. With a heartbeat before each start, the mean
# turnaround is (6 x 11 s + 4 x 21 s) / 10 = 15 s.
remote_slowdown: 2

cluster:
  - {name: a, count: 5, rack: first, resources: {cpus: 4, mem: 8GB}}
  - {name: b, count: 5, rack: second, resources: {cpus: 4, mem: 8GB}}

scheduler: {model: requests}
requests: {scheduler: fair, locality_delay: 0.4}

workload:
  jobs:
    - {submit: 0, prefer: [a-0], duration: 10s, resources: {cpus: 1, mem: 1GB}}
    - {submit: 30, prefer: [a-1], duration: 10s, resources: {cpus: 1, mem: 1GB}}
    - {submit: 60, prefer: [a-2], duration: 10s, resources: {cpus: 1, mem: 1GB}}
    - {submit: 90, prefer: [a-3], duration: 10s, resources: {cpus: 1, mem: 1GB}}
    - {submit: 120, prefer: [a-4], duration: 10s, resources: {cpus: 1, mem: 1GB}}
    - {submit: 150, prefer: [b-0], duration: 10s, resources: {cpus: 1, mem: 1GB}}
    - {submit: 180, prefer: [b-1], duration: 10s, resources: {cpus: 1, mem: 1GB}}
    - {submit: 210, prefer: [b-2], duration: 10s, resources: {cpus: 1, mem: 1GB}}
    - {submit: 240, prefer: [b-3], duration: 10s, resources: {cpus: 1, mem: 1GB}}
    - {submit: 270, prefer: [b-4], duration: 10s, resources: {cpus: 1, mem: 1GB}}

compare:
  vary:
    requests.locality_delay: [0, 0.1, 0.2, 0.4, 0.6, 0.8, 1]
  metrics: [node_local, rack_local, off_switch, mean_turnaround]

expect:
  node_local: 6
  rack_local: 4
  off_switch: 0
  mean_turnaround: 15
