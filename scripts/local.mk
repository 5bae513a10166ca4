# bash-completion loads a completion script by command name, so the file is named atomscope.
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = scripts/completion/atomscope

EXTRA_DIST += quickstart scripts/packages.sh
script_tests += tests/quickstart.sh

# quickstart builds this program on demand.
if HAVE_CUDA
check_PROGRAMS += toolkit-probe
endif
toolkit_probe_SOURCES = src/toolkit_probe.c
toolkit_probe_LDADD = $(atomscope_LDADD)

# Installs what quickstart downloaded. src/codegen/compiler.c finds it relative to the executable.
download_directory = $(DESTDIR)$(bindir)/../lib/atomscope
install-exec-local:
	@for file in cuda/lib/* cuda/bin/*; do \
	  test ! -f "$$file" || $(INSTALL) -D "$$file" '$(download_directory)'/"$${file#cuda/}" || exit; \
	done
uninstall-local:
	rm -f '$(download_directory)'/lib/libnvrtc* '$(download_directory)/bin/nvdisasm' \
	  '$(download_directory)/lib/libsanitizer-public.so'
