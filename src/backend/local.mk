libatomscope_a_SOURCES += src/backend/exercise_workload.c src/backend/exercise_workload.h
libatomscope_a_SOURCES += src/backend/backend.h src/backend/stopping_criterion.c src/backend/stopping_criterion.h \
	src/backend/backend.c src/backend/verify_result.c src/backend/verify_result.h \
	src/backend/replay_defaults.c src/backend/replay.c src/backend/replay.h \
	src/backend/replay_nearest.c

script_tests += tests/cli/questions.sh

libatomscope_a_SOURCES += src/backend/model/memory_traffic.c src/backend/model/memory_traffic.h src/backend/model/throughput_model.c \
	src/backend/model/throughput_model.h src/backend/model/limit.h \
	src/backend/model/kernel_traffic.c src/backend/model/kernel_traffic.h \
	src/backend/model/memory_limits.c src/backend/model/memory_limits.h

unit_tests += tests/unit/throughput_model
tests_unit_throughput_model_SOURCES = tests/unit/throughput_model.c

unit_tests += tests/unit/stopping_criterion
tests_unit_stopping_criterion_SOURCES = tests/unit/stopping_criterion.c

libatomscope_a_SOURCES += src/backend/sampling/calibration.c src/backend/sampling/calibration.h \
	src/backend/sampling/launcher.h src/backend/sampling/sampler.c src/backend/sampling/sampler.h \
	src/backend/sampling/time_slices.c src/backend/sampling/time_slices.h

simulated_gpu_sources = tests/unit/simulated_gpu.c tests/unit/simulated_gpu.h
unit_tests += tests/unit/sampling
tests_unit_sampling_SOURCES = tests/unit/sampling.c $(simulated_gpu_sources)
unit_tests += tests/unit/simulated_lessons
tests_unit_simulated_lessons_SOURCES = tests/unit/simulated_lessons.c $(simulated_gpu_sources)

unit_tests += tests/unit/return_checksum
tests_unit_return_checksum_SOURCES = tests/unit/return_checksum.c

libatomscope_a_SOURCES += src/backend/timeline_analysis.c src/backend/timeline_analysis.h
unit_tests += tests/unit/timeline tests/codegen/timeline_kernel
tests_unit_timeline_SOURCES = tests/unit/timeline.c
tests_codegen_timeline_kernel_SOURCES = tests/codegen/timeline_kernel.c
script_tests += tests/fault_injection/timeline.sh tests/tui/timeline.sh
