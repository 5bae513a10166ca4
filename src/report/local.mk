libatomscope_a_SOURCES += src/report/measurement.c src/report/measurement.h \
	src/report/report_writer.c src/report/report_writer.h src/report/strategy_search.c \
	src/report/strategy_search.h
libatomscope_a_SOURCES += src/report/site_detail.c src/report/site_detail.h

check_PROGRAMS += tests/cli/write_trace
tests_cli_write_trace_SOURCES = tests/cli/write_trace.c
script_tests += tests/cli/report.sh tests/fault_injection/report.sh tests/gpu/report.sh
unit_tests += tests/unit/strategy_search tests/codegen/site_replay_kernel
tests_unit_strategy_search_SOURCES = tests/unit/strategy_search.c
tests_codegen_site_replay_kernel_SOURCES = tests/codegen/site_replay_kernel.c
