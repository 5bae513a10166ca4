libatomscope_a_SOURCES += src/cli/commands/advise.c src/cli/commands/batch.c src/cli/commands/code.c \
	src/cli/commands/commands.h src/cli/commands/compare.c src/cli/commands/devices.c \
	src/cli/commands/exercise.c src/cli/commands/inspect.c src/cli/commands/lesson.c \
	src/cli/commands/timeline.c
libatomscope_a_SOURCES += src/cli/commands/report.c
