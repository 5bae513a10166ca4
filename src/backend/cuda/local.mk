if HAVE_CUDA
libatomscope_a_SOURCES += src/backend/cuda/exercise.c src/backend/cuda/exercise_program.c \
	src/backend/cuda/exercise_program.h
libatomscope_a_SOURCES += \
	src/backend/cuda/verify.c src/backend/cuda/verify.h src/backend/cuda/interference.c \
	src/backend/cuda/interference.h src/backend/cuda/cuda.c \
	src/backend/cuda/driver.c src/backend/cuda/driver.h src/backend/cuda/gpu.c \
	src/backend/cuda/gpu.h src/backend/cuda/module_cache.c src/backend/cuda/module_cache.h \
	src/backend/cuda/launch_context.c src/backend/cuda/launch_context.h src/backend/cuda/launch.c \
	src/backend/cuda/launch.h src/backend/cuda/sampling.c src/backend/cuda/sampling.h \
	src/backend/cuda/relocation.c src/backend/cuda/relocation.h
libatomscope_a_SOURCES += src/backend/cuda/call.c src/backend/cuda/call.h \
	src/backend/cuda/call_program.c src/backend/cuda/call_program.h \
	src/backend/cuda/call_workload.c src/backend/cuda/call_workload.h
libatomscope_a_SOURCES += src/backend/cuda/timeline_launch.c src/backend/cuda/timeline_launch.h
libatomscope_a_SOURCES += src/backend/cuda/site_replay.c src/backend/cuda/site_replay.h
else
libatomscope_a_SOURCES += src/backend/cuda/stub.c
endif

check_PROGRAMS += tests/gpu/measure
tests_gpu_measure_SOURCES = tests/gpu/measure.c
script_tests += tests/gpu/return_values.sh tests/gpu/strategies.sh
script_tests += tests/gpu/verification.sh tests/gpu/matrix.sh tests/gpu/memcheck.sh tests/gpu/doc_examples.sh

# make bench [SECTIONS='batch model']
bench: atomscope$(EXEEXT) tests/bench/key_latency$(EXEEXT) tests/gpu/measure$(EXEEXT)
	@$(AM_TESTS_ENVIRONMENT) python3 $(srcdir)/tests/bench/bench.py $(SECTIONS)
	@test -n '$(SECTIONS)' || $(MAKE) -s bench-indices
.PHONY: bench

script_tests += tests/gpu/timeline.sh
