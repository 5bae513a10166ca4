libatomscope_a_SOURCES += src/trace/site_report.c src/trace/site_report.h src/trace/site_stats.c \
	src/trace/site_stats.h src/trace/trace.c src/trace/trace.h src/trace/trace_file.c \
	src/trace/trace_file.h src/trace/trace_record.c src/trace/trace_record.h
libatomscope_a_SOURCES += src/trace/replay_stream.c src/trace/replay_stream.h \
	src/trace/launch_occupancy.h

unit_tests += tests/unit/trace_file
tests_unit_trace_file_SOURCES = tests/unit/trace_file.c tests/unit/trace_fixtures.h
unit_tests += tests/unit/site_report tests/unit/replay_stream
tests_unit_site_report_SOURCES = tests/unit/site_report.c
tests_unit_replay_stream_SOURCES = tests/unit/replay_stream.c

# A site as an index source.
libatomscope_a_SOURCES += src/trace/site_indices.c src/trace/site_indices.h src/trace/site_order.c \
	src/trace/site_order.h src/trace/site_rows.c src/trace/site_rows.h
unit_tests += tests/unit/site_indices
tests_unit_site_indices_SOURCES = tests/unit/site_indices.c tests/unit/trace_fixtures.h
check_PROGRAMS += tests/site_trace
tests_site_trace_SOURCES = tests/site_trace.c tests/unit/trace_fixtures.h
script_tests += tests/cli/site.sh
