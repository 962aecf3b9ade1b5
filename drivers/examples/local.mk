noinst_PROGRAMS += drivers/examples/hello drivers/examples/nas_ft
drivers_examples_hello_LDADD = lib/librankyard.la
drivers_examples_nas_ft_SOURCES = drivers/examples/nas_ft.c drivers/examples/nas_ft_classes.h
drivers_examples_nas_ft_LDADD = lib/librankyard.la
noinst_PROGRAMS += drivers/examples/cg
drivers_examples_cg_LDADD = lib/librankyard.la
noinst_PROGRAMS += drivers/examples/taylor_green
drivers_examples_taylor_green_LDADD = lib/librankyard.la
noinst_PROGRAMS += drivers/examples/poisson
drivers_examples_poisson_LDADD = lib/librankyard.la
if HAVE_FORTRAN
noinst_PROGRAMS += drivers/examples/heat
drivers_examples_heat_SOURCES = drivers/examples/heat.f90
drivers_examples_heat_LDADD = lib/librankyard-fortran.la
$(drivers_examples_heat_OBJECTS): rankyard.mod
endif

EXTRA_DIST += drivers/examples/adopt.cu
if HAVE_NVCC
noinst_PROGRAMS += drivers/examples/adopt
drivers_examples_adopt_SOURCES =
drivers_examples_adopt_LDADD = drivers/examples/adopt.o lib/librankyard.la $(CUDART_LIBS)
drivers_examples_adopt_DEPENDENCIES = drivers/examples/adopt.o lib/librankyard.la
drivers/examples/adopt.o: drivers/examples/adopt.cu $(include_HEADERS) $(pkginclude_HEADERS)
	$(AM_V_GEN)$(MKDIR_P) drivers/examples && $(NVCC) -ccbin "$(CC)" $(NVCCFLAGS) -Xcompiler -fPIC \
		-DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX -I$(srcdir)/include -c -o $@ $(srcdir)/drivers/examples/adopt.cu
endif
