fortran_parts = $(srcdir)/lib/fortran/frame.f90 $(srcdir)/lib/fortran/basics.f90 $(srcdir)/lib/fortran/axes.f90 \
	$(srcdir)/lib/fortran/arrays.f90
EXTRA_DIST += lib/fortran/generate.awk $(fortran_parts)

if HAVE_FORTRAN
AM_FCFLAGS = $(WARNING_FCFLAGS)
lib_LTLIBRARIES += lib/librankyard-fortran.la
lib_librankyard_fortran_la_SOURCES = lib/fortran/glue.c
nodist_lib_librankyard_fortran_la_SOURCES = lib/fortran/rankyard.f90
lib_librankyard_fortran_la_LIBADD = lib/librankyard.la
lib_librankyard_fortran_la_LDFLAGS = -version-info 0:0:0
pkgconfig_DATA += rankyard-fortran.pc
fmoddir = $(pkglibdir)/fortran
nodist_fmod_DATA = rankyard.mod lib/fortran/rankyard.f90
CLEANFILES += $(nodist_fmod_DATA) lib/fortran/rankyard.i

lib/fortran/rankyard.f90: lib/fortran/generate.awk $(fortran_parts) $(include_HEADERS) $(pkginclude_HEADERS) lib/config.h
	$(AM_V_GEN)$(MKDIR_P) lib/fortran && $(CC) $(CPPFLAGS) -E $(srcdir)/include/rankyard.h >lib/fortran/rankyard.i && \
	$(AWK) -f $(srcdir)/lib/fortran/generate.awk $(fortran_parts) lib/fortran/rankyard.i >$@.new && mv $@.new $@

# The compiler writes it along with the object, unless it would be the same.
rankyard.mod: lib/fortran/rankyard.lo
	@touch -c $@
endif
