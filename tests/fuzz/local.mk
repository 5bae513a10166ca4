# `make fuzz` runs libFuzzer on each tests/fuzz/NAME.c for FUZZ_SECONDS; `make fuzz-NAME` runs one.
# Corpora and crashing inputs are stored in fuzz/ under the build directory.
FUZZ_SECONDS = 60
fuzz_sources = $(wildcard $(srcdir)/tests/fuzz/*.c)
fuzz_names = $(notdir $(basename $(fuzz_sources)))

# Commands that print the seed corpus of each fuzzer, with a blank line between seeds.
seeds_knobs = sed -n 's/\\-/-/g; s/^atomscope \(.*\)/\1\n/p' $(srcdir)/man/atomscope.1; \
	printf '%s\n\n' 0,0.1,1% 0:100:10 1:1024:x2 auto,64MiB all red,mine.cu
seeds_results = for file in $(srcdir)/tests/fixtures/*.csv $(srcdir)/data/*.csv; \
	do head -n 4 $$file; echo; done
seeds_indices = python3 $(srcdir)/tests/fuzz/index_seeds.py fuzz/indices-corpus
seeds_trace = tests/cli/write_trace small fuzz/trace-corpus/seed.trace
files_lessons = $(dist_lessons_DATA)

# An xz header can request a 4 GiB dictionary, whose pages liblzma touches only as it decodes.
fuzz_flags_indices = -malloc_limit_mb=4200

fuzz_cc = clang -std=c11 -g -O1 -fsanitize=address,undefined -fno-sanitize-recover=all $(AM_CPPFLAGS)
fuzz_objects = $(patsubst %.c,fuzz/%.o,$(filter %.c,$(libatomscope_a_SOURCES)) embedded.c)
fuzz_headers = config.h $(filter %.h,$(libatomscope_a_SOURCES)) $(kernel_files)

$(fuzz_objects): fuzz/%.o: %.c $(fuzz_headers)
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(fuzz_cc) -fsanitize=fuzzer-no-link -c -o $@ $<

$(addprefix fuzz/,$(fuzz_names)): fuzz/%: tests/fuzz/%.c $(fuzz_objects)
	$(AM_V_CCLD)$(fuzz_cc) -fsanitize=fuzzer -o $@ $^ $(NCURSES_LIBS) $(JANSSON_LIBS) $(LIBS)

$(addprefix fuzz-,$(fuzz_names)): fuzz-%: fuzz/%
	@$(MKDIR_P) $<-corpus
	@$(if $(files_$*),cp $(files_$*) $<-corpus)
	@{ $(or $(seeds_$*),:); } | csplit -sz --suppress-matched -f $<-corpus/seed - '/^$$/' '{*}'
	$< -max_total_time=$(FUZZ_SECONDS) -max_len=8192 -timeout=10 -verbosity=0 -print_final_stats=1 \
		$(fuzz_flags_$*) -artifact_prefix=$<- $<-corpus

fuzz-trace: tests/cli/write_trace$(EXEEXT)
fuzz: $(addprefix fuzz-,$(fuzz_names))
.PHONY: fuzz

clean-local:
	rm -f $(fuzz_objects) $(addprefix fuzz/,$(fuzz_names))

distclean-local:
	rm -rf fuzz
