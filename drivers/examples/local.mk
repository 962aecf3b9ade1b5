noinst_PROGRAMS += drivers/examples/hello drivers/examples/nas_ft
drivers_examples_hello_LDADD = lib/librankyard.la
drivers_examples_nas_ft_SOURCES = drivers/examples/nas_ft.c drivers/examples/nas_ft_classes.h
drivers_examples_nas_ft_LDADD = lib/librankyard.la
noinst_PROGRAMS += drivers/examples/cg
drivers_examples_cg_LDADD = lib/librankyard.la
noinst_PROGRAMS += drivers/examples/taylor_green
drivers_examples_taylor_green_LDADD = lib/librankyard.la
