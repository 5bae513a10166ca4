libatomscope_a_SOURCES += src/io/atomic_file.c src/io/atomic_file.h src/io/comparison.c \
	src/io/comparison.h src/io/comparison_report.c src/io/escape.c src/io/escape.h \
	src/io/journal.c src/io/journal.h src/io/knob_columns.c src/io/knob_columns.h \
	src/io/output.c src/io/output.h src/io/record_writer.c src/io/record_writer.h \
	src/io/results_reader.c src/io/results_reader.h src/io/resume.c src/io/resume.h \
	src/io/row_parser.c src/io/row_parser.h src/io/schema.c src/io/schema.h src/io/svg_writer.c \
	src/io/svg_writer.h src/io/table_writer.c src/io/table_writer.h
libatomscope_a_SOURCES += src/io/timeline_file.c src/io/timeline_file.h

unit_tests += tests/unit/comparison tests/unit/output tests/unit/results_reader tests/unit/replay
tests_unit_comparison_SOURCES = tests/unit/comparison.c
tests_unit_output_SOURCES = tests/unit/output.c
tests_unit_results_reader_SOURCES = tests/unit/results_reader.c tests/unit/result_fixtures.h
tests_unit_replay_SOURCES = tests/unit/replay.c tests/unit/format_values.h

script_tests += tests/cli/batch.sh tests/cli/replay.sh tests/cli/output_files.sh \
	tests/cli/resume.sh tests/cli/index_identity.sh tests/cli/file_formats.sh
check_PROGRAMS += tests/cli/dump_file
tests_cli_dump_file_SOURCES = tests/cli/dump_file.c

EXTRA_DIST += docs/results.md
