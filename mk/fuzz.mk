# `make fuzz`: libFuzzer on each tests/fuzz/fuzz_NAME.c for FUZZ_SECONDS; `make fuzz-NAME` on one.
# `make fuzz-short` is a seeded pass over a fixed number of inputs. Findings land in build/fuzz/.
FUZZ_SECONDS ?= 600
FUZZ_SHORT_RUNS := 3000
FUZZ_CC ?= clang
FUZZ_SANITIZE := -gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZERS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZED = $(patsubst %.c,build/fuzz/%.o,$(filter-out src/cli/%,$(SOURCES)) $(GENERATED) tests/fuzz/input.c)

# Runs the fuzzer $*, and shows the end of its log if it finds something. $(1) is its options.
run_fuzzer = G_SLICE=always-malloc G_DEBUG=fatal-criticals build/fuzz/$* -max_len=4096 -timeout=20 \
	  -print_funcs=0 -artifact_prefix=build/fuzz/$*- $(1) tests/fuzz/seeds/$* \
	  >build/fuzz/$*.log 2>&1 || \
	  { tail -n 60 build/fuzz/$*.log; exit 1; }; echo "fuzz $*: $$(tail -n 1 build/fuzz/$*.log)"

.PHONY: fuzz fuzz-short $(FUZZERS:%=fuzz-%) $(FUZZERS:%=fuzz-short-%)
fuzz fuzz-short:
	@scripts/install-packages build fuzz
	@$(MAKE) $(FUZZERS:%=$@-%)

$(FUZZERS:%=fuzz-%): fuzz-%: build/fuzz/%
	@mkdir -p build/fuzz/$*.corpus
	@$(call run_fuzzer,-max_total_time=$(FUZZ_SECONDS) build/fuzz/$*.corpus)

$(FUZZERS:%=fuzz-short-%): fuzz-short-%: build/fuzz/%
	@rm -rf build/fuzz/$*.short && mkdir build/fuzz/$*.short
	@$(call run_fuzzer,-seed=1 -runs=$(FUZZ_SHORT_RUNS) build/fuzz/$*.short)

.SECONDEXPANSION:
$(FUZZERS:%=build/fuzz/%): build/fuzz/%: build/fuzz/tests/fuzz/fuzz_%.o $$(FUZZED)
	@echo "link $@"
	@$(FUZZ_CC) $(FUZZ_SANITIZE) -fsanitize=fuzzer $^ $(LIBS) -o $@

build/fuzz/%.o: %.c | libraries
	@echo "cc   $< (fuzzed)"
	@mkdir -p $(@D)
	@$(FUZZ_CC) $(LANGUAGE) -iquote tests $(FUZZ_SANITIZE) -fsanitize=fuzzer-no-link \
	  -DALLOCSIM_CHECK_MEMORY -MMD -MP -c $< -o $@
