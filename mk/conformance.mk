# `make conformance TRACES=DIR`: the optimized program against real traces; see docs/traces.md.
# ONLY=Google runs one class of tests/conformance/conformance.py.
.PHONY: conformance
conformance:
	@test -d "$(TRACES)" || { echo "Name the folder of traces: make conformance TRACES=DIR" >&2; exit 2; }
	@scripts/install-packages build conformance
	@$(MAKE) build/allocsim
	ALLOCSIM=build/allocsim TRACES="$(TRACES)" python3 -B tests/conformance/conformance.py $(ONLY)
