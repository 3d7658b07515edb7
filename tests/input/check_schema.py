"""Checks the JSON Schema on standard input: it must accept the named scenarios, and refuse faults."""

import json
import sys

import jsonschema
import yaml

CLUSTER = "cluster: [{resources: {cpus: 1}}]\n"
FAULTS = [
    "cluster: [{name: a}]",
    "cluster: [{resources: {cpus: -1}}]",
    CLUSTER + "sead: 1",
    CLUSTER + "scheduler: {model: ofers}",
    CLUSTER + "scheduler: {precision: 7}",
    CLUSTER + "offers: {refuze: 5s}",
    CLUSTER + "offers: {think: {jobs: 1}}",
    CLUSTER + "frameworks: [{name: a, interval: 1s}]",
    CLUSTER + "workload: {jobs: [{tasks: 0}]}",
    CLUSTER + "workload: {generate: [{duration: {normal: 1}}]}",
    CLUSTER + "events: [{at: 1, do: pause, agent: a}]",
    CLUSTER + "expect: {makespan: {under: 1}}",
]


def main():
    schema = json.load(sys.stdin)
    jsonschema.Draft201909Validator.check_schema(schema)
    validator = jsonschema.Draft201909Validator(schema)
    problems = []
    for path in sys.argv[1:]:
        with open(path, encoding="utf-8") as file:
            error = jsonschema.exceptions.best_match(validator.iter_errors(yaml.safe_load(file)))
        if error is not None:
            problems.append(f"{path}: {list(error.absolute_path)}: {error.message}")
    for fault in FAULTS:
        if validator.is_valid(yaml.safe_load(fault)):
            problems.append(f"the schema accepts {fault!r}")
    if problems:
        sys.exit("\n".join(problems))
    print(f"The schema accepts {len(sys.argv) - 1} scenarios and refuses {len(FAULTS)} faults.")


main()
