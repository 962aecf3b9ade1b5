lib_libcore_la_SOURCES += \
	lib/place/cores.c lib/place/gpus.c lib/place/override.c lib/place/place.c lib/place/place.h \
	lib/place/steps.h
