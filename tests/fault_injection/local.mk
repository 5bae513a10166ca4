if HAVE_CUDA
check_PROGRAMS += tests/fault_injection/libcuda.so.1
endif
tests_fault_injection_libcuda_so_1_SOURCES = tests/fault_injection/fake_cuda.c tests/fault_injection/fake_cuda.h tests/fault_injection/fake_driver.c \
	tests/fault_injection/fake_exercise.c tests/fault_injection/fake_nvrtc.c
tests_fault_injection_libcuda_so_1_SOURCES += tests/fault_injection/fake_site_replay.c \
	tests/fault_injection/fake_call.c
tests_fault_injection_libcuda_so_1_CFLAGS = $(AM_CFLAGS) -fPIC
tests_fault_injection_libcuda_so_1_LDFLAGS = -shared
tests_fault_injection_libcuda_so_1_LDADD = -lm

script_tests += tests/fault_injection/driver_errors.sh tests/fault_injection/placement.sh tests/fault_injection/preemption.sh tests/fault_injection/no_gpu_errors.sh \
	tests/fault_injection/recovery.sh tests/fault_injection/signals.sh
script_tests += tests/fault_injection/verification.sh tests/fault_injection/call.sh
