libatomscope_a_SOURCES += src/indices/archive.c src/indices/archive.h src/indices/binary.c \
	src/indices/binary.h src/indices/content_hash.c src/indices/content_hash.h \
	src/indices/delimited_text.c src/indices/dimacs.c src/indices/dtype.c src/indices/dtype.h \
	src/indices/field_parser.c src/indices/field_parser.h src/indices/format_detection.c \
	src/indices/frequency_count.c src/indices/frequency_count.h src/indices/gzip.c \
	src/indices/index_builder.c src/indices/index_builder.h src/indices/indices.c \
	src/indices/indices.h src/indices/input_buffer.c src/indices/input_buffer.h \
	src/indices/json_array.c src/indices/json_loader.c src/indices/json_loader.h \
	src/indices/key_map.c src/indices/key_map.h src/indices/matrix_market.c src/indices/npy.c \
	src/indices/nearest_knobs.c src/indices/nearest_knobs.h \
	src/indices/profile.c src/indices/profile.h src/indices/readers.h src/indices/reorder.c \
	src/indices/row_scanner.c src/indices/row_scanner.h \
	src/indices/safetensors.c src/indices/scipy_sparse.c src/indices/signature.c \
	src/indices/signature.h src/indices/summary.c src/indices/summary.h \
	src/indices/table_header.c src/indices/table_header.h src/indices/table_sample.c \
	src/indices/table_sample.h src/indices/table_sniffer.c src/indices/table_sniffer.h \
	src/indices/text_reader.c src/indices/text_reader.h

unit_tests += tests/unit/index_arrays tests/unit/index_containers tests/unit/index_text \
	tests/unit/nearest_knobs tests/unit/profile
tests_unit_nearest_knobs_SOURCES = tests/unit/nearest_knobs.c
tests_unit_index_arrays_SOURCES = tests/unit/index_arrays.c tests/unit/index_fixtures.h
tests_unit_index_containers_SOURCES = tests/unit/index_containers.c tests/unit/index_fixtures.h
tests_unit_index_text_SOURCES = tests/unit/index_text.c tests/unit/index_fixtures.h
tests_unit_profile_SOURCES = tests/unit/profile.c
script_tests += tests/cli/inspect.sh

# `make bench` includes this unless SECTIONS is set.
bench-indices: atomscope$(EXEEXT)
	@$(AM_TESTS_ENVIRONMENT) python3 -B $(srcdir)/tests/bench/index_readers.py
.PHONY: bench-indices

EXTRA_DIST += docs/indices.md tests/fuzz/indices.c
