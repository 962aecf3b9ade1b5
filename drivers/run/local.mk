bin_PROGRAMS += drivers/run/rankyard-run
drivers_run_rankyard_run_SOURCES = drivers/run/main.c
drivers_run_rankyard_run_LDADD = lib/librankyard.la
