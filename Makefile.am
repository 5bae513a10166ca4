# One non-recursive build. Each directory lists its own sources and tests in its local.mk.

AM_CPPFLAGS = -include config.h -I$(srcdir)/src -I$(srcdir) -DPKGDATADIR='"$(pkgdatadir)"' \
	-DBUILD_DATA_LINK='"$(build_data_link)"' \
	$(CUDA_CFLAGS) $(NCURSES_CFLAGS) $(JANSSON_CFLAGS) $(ARCHIVE_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes -Wformat=2 -Wno-format-truncation -Wundef -Wvla -Wwrite-strings \
	-Wno-unknown-warning-option $(WERROR)
ARFLAGS = cr

bin_PROGRAMS = atomscope
atomscope_SOURCES = src/main.c
atomscope_LDADD = libatomscope.a $(NCURSES_LIBS) $(JANSSON_LIBS)

noinst_LIBRARIES = libatomscope.a
libatomscope_a_SOURCES = src/command_table.c src/command_table.h

EXTRA_DIST = .clang-format .clang-tidy .editorconfig .ruff.toml $(wildcard $(srcdir)/data/*.sh)
EXTRA_DIST += data/task_sweeps.txt
CLEANFILES =
EXTRA_PROGRAMS =

dist_doc_DATA = LICENSE $(wildcard $(srcdir)/*.md)
pagesdir = $(docdir)/docs
dist_pages_DATA = $(wildcard $(srcdir)/docs/*.*)
kernelpagesdir = $(docdir)/kernels
dist_kernelpages_DATA = kernels/README.md
dist_pkgdata_DATA = $(wildcard $(srcdir)/data/*.csv)
lessonsdir = $(pkgdatadir)/lessons
dist_lessons_DATA = $(wildcard $(srcdir)/data/lessons/*)

# PKGDATADIR is compiled into file.o, so `make install prefix=DIR` must rebuild it.
src/util/file.$(OBJEXT): datadir.txt
datadir.txt: FORCE
	@echo '$(pkgdatadir)' | cmp -s - $@ || echo '$(pkgdatadir)' >$@
CLEANFILES += datadir.txt
FORCE:

# An uninstalled executable finds data/ through this link in its own directory. The executable
# contains no path into the build or source tree, so an installed copy cannot read either.
build_data_link = uninstalled-data
src/util/file.$(OBJEXT): | $(build_data_link)
$(build_data_link):
	$(AM_V_GEN)ln -sfn '$(srcdir)/data' $@
CLEANFILES += $(build_data_link)

# Runs clang-tidy on every C file, with the flags of this build.
c_files = $(shell cd $(srcdir) && find src tui tests -name '*.c')
tidy: $(addprefix tidy/,$(c_files))
tidy/%: config.h
	@clang-tidy --quiet $(srcdir)/$* -- -std=c11 -fno-caret-diagnostics $(AM_CPPFLAGS)
.PHONY: tidy

# The compilation database for clangd and other tools, with the flags of this build.
compile_commands.json: config.h FORCE
	$(AM_V_GEN)to_json() { printf '%s\n' "$$@" | sed 's/[\\"]/\\&/g; s/.*/"&"/' | paste -sd,; }; \
	directory=$$(to_json "$$PWD") arguments=$$(to_json $(COMPILE) -c) separator='['; \
	for file in $(addprefix $(srcdir)/,$(c_files)); do \
	  printf '%s{"directory": %s, "file": "%s", "arguments": [%s,"%s"]}\n' \
	    "$$separator" "$$directory" $$file "$$arguments" $$file; \
	  separator=,; \
	done >$@ && echo ']' >>$@
CLEANFILES += compile_commands.json

# Tests: cmocka programs, and scripts that run the built program. Exit code 77 means skipped.
LDADD = libatomscope.a $(NCURSES_LIBS) $(JANSSON_LIBS) $(CMOCKA_LIBS)
unit_tests =
script_tests =
check_PROGRAMS =
if HAVE_CMOCKA
check_PROGRAMS += $(unit_tests)
TESTS = $(unit_tests) $(script_tests)
else
TESTS = $(script_tests)
endif
EXTRA_DIST += $(script_tests) tests/lib.sh
CLEANFILES += tests.lock
TEST_EXTENSIONS = .sh
SH_LOG_COMPILER = bash
AM_TESTS_ENVIRONMENT = export ATOMSCOPE='$(abs_builddir)/atomscope' \
	SOURCE_DIR='$(abs_srcdir)' BUILD_DIR='$(abs_builddir)' ATOMSCOPE_DATA='$(abs_srcdir)/data';

include kernels/local.mk
include src/util/local.mk
include src/config/local.mk
include src/indices/local.mk
include src/trace/local.mk
include src/results/local.mk
include src/backend/local.mk
include src/codegen/local.mk
include src/backend/cpu/local.mk
include src/backend/cuda/local.mk
include src/engine/local.mk
include src/plot/local.mk
include src/io/local.mk
include src/tracer/local.mk
include src/cli/local.mk
include src/lessons/local.mk
include src/exercises/local.mk
include src/autotune/local.mk
include src/report/local.mk
include src/cli/commands/local.mk
include tui/local.mk
include man/local.mk
include scripts/local.mk
include tests/local.mk
