libatomscope_a_SOURCES += src/cli/commands/trace.c src/tracer/atomic_decoder.c \
	src/tracer/atomic_decoder.h src/tracer/collector.c src/tracer/collector.h \
	src/tracer/connection.c src/tracer/connection.h src/tracer/device_code.c \
	src/tracer/device_code.h src/tracer/function_decoder.c \
	src/tracer/function_decoder.h src/tracer/libraries.c src/tracer/libraries.h \
	src/tracer/program.c src/tracer/program.h src/tracer/protocol.c src/tracer/protocol.h \
	src/tracer/sass_parser.c src/tracer/sass_parser.h src/tracer/trace_builder.c \
	src/tracer/trace_builder.h

# The library that the CUDA driver loads into the traced program. libraries.c finds it relative to
# the executable. It is built as a program, which avoids a dependency on libtool.
injectionexecdir = $(bindir)/../lib/atomscope
if HAVE_CUDA
injectionexec_PROGRAMS = libatomscope-trace.so
EXTRA_atomscope_DEPENDENCIES = libatomscope-trace.so$(EXEEXT)
endif
libatomscope_trace_so_SOURCES = src/tracer/injection/arguments.c \
	src/tracer/injection/arguments.h src/tracer/injection/history.c src/tracer/injection/history.h \
	src/tracer/injection/client.c src/tracer/injection/client.h \
	src/tracer/injection/context.c src/tracer/injection/context.h src/tracer/injection/cubin.c \
	src/tracer/injection/cubin.h src/tracer/injection/injection.c src/tracer/injection/launch.c \
	src/tracer/injection/launch.h src/tracer/injection/nvidia.c src/tracer/injection/nvidia.h \
	src/tracer/injection/recording.c src/tracer/injection/recording.h \
	src/tracer/injection/registry.c src/tracer/injection/registry.h \
	src/tracer/injection/sanitizer_api.h src/tracer/injection/timing.c \
	src/tracer/injection/timing.h src/tracer/protocol.c src/util/error.c src/util/memory.c
libatomscope_trace_so_CFLAGS = $(AM_CFLAGS) -fPIC -fvisibility=hidden
libatomscope_trace_so_LDFLAGS = -shared -Wl,-z,nodelete -Wl,--as-needed
libatomscope_trace_so_LDADD =

if HAVE_CUDA
check_PROGRAMS += tests/tracer/libcuda.so.1 tests/tracer/fake_program
endif
check_PROGRAMS += tests/tracer/compile_cubin tests/tracer/list_trace
tests_tracer_libcuda_so_1_SOURCES = tests/tracer/fake_gpu.c tests/tracer/fake_gpu.h
tests_tracer_libcuda_so_1_CFLAGS = $(AM_CFLAGS) -fPIC
tests_tracer_libcuda_so_1_LDFLAGS = -shared -Wl,-soname,libcuda.so.1
tests_tracer_libcuda_so_1_LDADD =
tests_tracer_fake_program_SOURCES = tests/tracer/fake_program.c
tests_tracer_fake_program_LDADD = tests/tracer/libcuda.so.1
tests_tracer_compile_cubin_SOURCES = tests/tracer/compile_cubin.c
tests_tracer_list_trace_SOURCES = tests/tracer/list_trace.c

script_tests += tests/tracer/decoder.sh tests/tracer/errors.sh tests/tracer/launches.sh \
	tests/tracer/process.sh tests/tracer/sanitizer_abi.sh
script_tests += tests/gpu/trace.sh
