AC_INIT([atomscope], [0.2.0])
AC_CONFIG_SRCDIR([src/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_PROG_RANLIB
AM_PROG_AR
AC_SYS_LARGEFILE

AC_SEARCH_LIBS([pow], [m])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([pthread_create], [pthread])
AC_SEARCH_LIBS([csv_init], [csv], [], [AC_MSG_ERROR([libcsv is missing (Debian: libcsv-dev)])])
m4_ifndef([PKG_CHECK_MODULES], [m4_fatal([pkg-config is missing (Debian: pkg-config)])])
PKG_CHECK_MODULES([NCURSES], [ncursesw])
PKG_CHECK_MODULES([JANSSON], [jansson])
PKG_CHECK_MODULES([ARCHIVE], [libarchive >= 3.3.3 zlib], [],
  [AC_MSG_ERROR([libarchive 3.3.3 or later, or zlib, is missing (Debian: libarchive-dev zlib1g-dev)])])
LIBS="$ARCHIVE_LIBS $LIBS"
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

# Only the toolkit's headers are needed: the driver and NVRTC are loaded at run time.
AC_ARG_WITH([cuda],
  [AS_HELP_STRING([--with-cuda=DIR],
    [the CUDA toolkit (default: $CUDA_HOME, that of nvcc, or the usual places)])])
AC_PATH_PROG([NVCC], [nvcc])
AC_MSG_CHECKING([for cuda.h and nvrtc.h of CUDA 12 or later])
AS_CASE([$with_cuda],
  [no], [cuda_places=],
  [yes|''], [cuda_places="$CUDA_HOME $CUDA_PATH ${NVCC%/bin/nvcc} /usr/local/cuda /opt/cuda /usr"],
  [cuda_places=$with_cuda])
cuda_root=
for place in $cuda_places; do
  for root in "$place" "$place"/targets/*; do
    version=$(sed -n 's/^#define CUDA_VERSION  *//p' "$root/include/cuda.h" 2>/dev/null)
    AS_IF([test -z "$cuda_root" && test "${version:-0}" -ge 12000 && test -f "$root/include/nvrtc.h"],
      [cuda_root=$root])
  done
done
AC_MSG_RESULT([${cuda_root:-no}])
AS_IF([test -n "$cuda_root"],
  [AC_DEFINE([HAVE_CUDA], [1], [The CUDA toolkit's headers were found.])
   cuda_path=$(cd "$cuda_root" && pwd)
   AC_DEFINE_UNQUOTED([CUDA_ROOT], ["$cuda_path"], [Where the CUDA toolkit was found.])
   AS_IF([test "$cuda_root" != /usr], [AC_SUBST([CUDA_CFLAGS], ["-isystem $cuda_root/include"])])],
  [test -n "$with_cuda" && test "$with_cuda" != no],
  [AC_MSG_ERROR([found no include/cuda.h and include/nvrtc.h of CUDA 12 or later in: $cuda_places])])
AM_CONDITIONAL([HAVE_CUDA], [test -n "$cuda_root"])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AS_IF([test -z "$cuda_root"],
  [AC_MSG_NOTICE([no CUDA toolkit: building the CPU backend and replay only (see --with-cuda)])])
AS_IF([test "$have_cmocka" = no], [AC_MSG_NOTICE([no cmocka: make check will leave out the unit tests])])
