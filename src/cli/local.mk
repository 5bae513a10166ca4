libatomscope_a_SOURCES += src/cli/command.c src/cli/command.h src/cli/completion.c \
	src/cli/flags.c src/cli/flags.h src/cli/help.c src/cli/index_source.c src/cli/index_source.h \
	src/cli/options.c src/cli/options.h \
	src/cli/grader.c src/cli/grader.h src/cli/progress.c src/cli/progress.h src/cli/session.c src/cli/session.h
