# The exchange, and the shared memory and strided copies that it asks of each back end.
lib_libcore_la_SOURCES += \
	lib/exchange/exchange.c lib/exchange/exchange.h lib/exchange/layout.c lib/exchange/layout.h \
	lib/exchange/parcels.c lib/exchange/parcels.h \
	lib/exchange/transport.c lib/exchange/transport.h lib/exchange/way_mpi.c lib/exchange/way_team.c \
	lib/backend/share.h lib/backend/cpu/share.c \
	lib/backend/pack.h lib/backend/rows.h lib/backend/runs.h lib/backend/cpu/pack.c
embedded_files += lib/backend/cuda/kernels/pack.cu lib/backend/rows.h \
	lib/backend/cuda/kernels/runs.cu lib/backend/runs.h
if HAVE_CUDA
lib_libcore_la_SOURCES += lib/backend/cuda/pack.c lib/backend/cuda/share.c
endif
