libatomscope_a_SOURCES += src/util/clock.h src/util/error.c src/util/error.h src/util/file.c \
	src/util/file.h src/util/memory.c src/util/memory.h src/util/dynamic_loader.h \
	src/util/string_util.c src/util/string_util.h src/util/csv_tokenizer.c \
	src/util/csv_tokenizer.h src/util/decimal.c src/util/decimal.h src/util/integer.h
