# Why YARN-927 made each request stand for one container. A request with a count could not be looked
# up, so applications gave each container to their oldest task.
#
# Two stages each prefer another node, and YARN places all four containers where they were asked
# for. But `left` reports first, and its containers go to the older stage, which wanted `right`.
# All four tasks run away from their data, at half speed: 1 s + 2 x 60 s.
#
# With `--set requests.request_style=single` there are 4 requests, all tasks are local, and the job
# takes 61 s.
remote_slowdown: 2

cluster:
  - {name: left, rack: a, resources: {cpus: 2, mem: 4GB}}
  - {name: right, rack: b, resources: {cpus: 2, mem: 4GB}}

scheduler: {model: requests}
requests: {scheduler: fifo, request_style: counted}

workload:
  jobs:
    - id: scan
      stages:
        - {name: older, tasks: 2, duration: 1m, resources: {cpus: 1, mem: 1GB}, prefer: [right]}
        - {name: newer, tasks: 2, duration: 1m, resources: {cpus: 1, mem: 1GB}, prefer: [left]}

expect:
  requests_added: 2
  containers_granted: 4
  node_local: 0
  off_switch: 4
  makespan: 121
