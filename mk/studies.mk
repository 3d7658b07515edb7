# `make demo`, `make figures` for docs/gallery.md, and `make test-slurm`.
.PHONY: demo figures test-slurm
demo:
	@scripts/install-packages build plots
	@$(MAKE) all
	build/allocsim run scenarios/drf-paper.yaml -o out/drf-paper
	@echo
	build/allocsim compare scenarios/three-models.yaml -o out/three-models-compare
	@echo
	@echo "One run's CSV files and plots:  out/drf-paper/ (see summary.csv and shares.svg)"
	@echo "The comparison's report:        out/three-models-compare/report.html"

# Each is SCENARIO/FIGURE, which becomes docs/figures/SCENARIO.svg.
GALLERY := fairness-policies/shares \
           three-models/waits \
           slow-framework/sweep-mean_wait-framework-batch \
           float-vs-fixed/tradeoff \
           rescind-reserved/tradeoff \
           matching-rules/tradeoff \
           container-waste/tradeoff \
           locality-delay/tradeoff

figures:
	@scripts/install-packages build plots
	@$(MAKE) all
	@mkdir -p docs/figures
	@for figure in $(GALLERY); do \
	  study=$${figure%/*}; \
	  echo "draw docs/figures/$$study.svg"; \
	  build/allocsim compare scenarios/$$study.yaml --quiet -o out/$$study-compare && \
	  cp out/$$study-compare/$${figure#*/}.svg docs/figures/$$study.svg || exit 1; \
	done

test-slurm:
	@if [ "$$(id -u)" != 0 ]; then \
	  echo "*** SKIPPED: make test-slurm needs root, to start a Slurm cluster. ***" >&2; \
	else \
	  scripts/install-packages build slurm && $(MAKE) all && \
	  MAX_ARRAY_SIZE=4 tests/slurm/with-slurm tests/slurm/run build/allocsim; \
	fi
