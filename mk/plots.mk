# Compiles plots/NAME.gp into the program, as the text `script_NAME` of src/plot/scripts.h.
GENERATED += build/generated/scripts.c

build/generated/scripts.c: $(wildcard plots/*.gp) mk/plots.mk
	@mkdir -p $(@D)
	@{ echo '#include "plot/scripts.h"'; \
	  for script in $(sort $(filter %.gp,$^)); do \
	    echo "const char script_$$(basename $$script .gp)[] = {"; \
	    od -An -v -tu1 $$script | sed 's/[0-9][0-9]*/&,/g'; \
	    echo '0};'; \
	  done; } > $@
