# Slider asks for the node that an instance ran on before, and for no other, until a timeout.
#
# That node is taken. The request is made at 10 s, and is overdue after 40 s. The next check is at
# 60 s, where it is replaced with a relaxed one; that is granted at once, and collected at 61 s.
cluster:
  - {name: home, resources: {cpus: 2, mem: 4GB}}
  - {name: spare, resources: {cpus: 2, mem: 4GB}}

scheduler: {model: requests}
requests: {matching: fits, escalate_after: 30s}

workload:
  jobs:
    - {framework: batch, duration: 5m, resources: {cpus: 2, mem: 2GB}, prefer: [home]}
    - {framework: hbase, submit: 10s, duration: 1m, resources: {cpus: 1, mem: 1GB}, prefer: [home]}

expect:
  mean_wait@framework:hbase: 51
  requests_added@framework:hbase: 2
  rack_local@framework:hbase: 1
  containers_granted: 2
  requests_stale: 0
