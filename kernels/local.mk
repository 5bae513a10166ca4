# The CUDA sources are embedded in the executable as strings, which NVRTC compiles at run time.
kernel_files = $(sort $(wildcard $(addprefix $(srcdir)/kernels/,*.cu harness/*.h harness/*.cu* \
	harness/scatter/*.* tracer/*)))
EXTRA_DIST += $(kernel_files) kernels/embed.sh
nodist_libatomscope_a_SOURCES = embedded.c
CLEANFILES += embedded.c

embedded.c: kernels/embed.sh $(kernel_files)
	$(AM_V_GEN)$(SHELL) $(srcdir)/kernels/embed.sh $(kernel_files) >$@.part && mv $@.part $@

script_tests += tests/codegen/sass.sh tests/codegen/export.sh tests/gpu/export.sh
