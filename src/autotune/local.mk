libatomscope_a_SOURCES += src/autotune/ranking_report.c src/autotune/ranking_report.h src/autotune/autotune.c \
	src/autotune/autotune.h src/autotune/recommendation.c src/autotune/recommendation.h \
	src/autotune/workload.c src/autotune/workload.h

unit_tests += tests/unit/autotune
tests_unit_autotune_SOURCES = tests/unit/autotune.c
script_tests += tests/cli/advise.sh
