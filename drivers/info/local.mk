bin_PROGRAMS += drivers/info/rankyard-info
drivers_info_rankyard_info_SOURCES = drivers/about.h \
	drivers/info/check.c drivers/info/check.h drivers/info/check_fft.c drivers/info/check_gemm.c \
	drivers/info/check_steps.c drivers/info/check_vectors.c \
	drivers/info/main.c drivers/info/picture.c drivers/info/picture.h drivers/info/report.c drivers/info/report.h
drivers_info_rankyard_info_LDADD = lib/librankyard.la $(JANSSON_LIBS)
