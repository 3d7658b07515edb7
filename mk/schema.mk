# `make test-schema`, which `make test` includes: the JSON Schema against the bundled scenarios.
.PHONY: test-schema
test-schema: build/test/allocsim
	@$< schema | /usr/bin/python3 tests/input/check_schema.py scenarios/*.yaml
