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
