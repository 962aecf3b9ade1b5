general_headers = lib/backend/general/element.h lib/backend/general/problem.h
lib_libcore_la_SOURCES += \
	lib/gemm/arguments.c lib/gemm/choice.c lib/gemm/choice.h lib/gemm/config.c lib/gemm/config.h \
	lib/gemm/footprint.c lib/gemm/footprint.h lib/gemm/plan.c lib/gemm/plan.h lib/gemm/service.c \
	lib/gemm/service.h lib/gemm/tuning.c $(general_headers) lib/backend/general/setup.c \
	lib/backend/general/setup.h lib/backend/cpu/general.c lib/backend/cpu/general.inc
embedded_files += $(general_headers) lib/backend/cuda/kernels/general.cu
if HAVE_CUDA
lib_libcore_la_SOURCES += lib/backend/cuda/general.c lib/backend/cuda/general.h
endif

lib_libcore_la_SOURCES += \
	lib/gemm/matrix.c lib/gemm/matrix.h lib/gemm/one_line.c lib/gemm/recent.c lib/gemm/recent.h \
	lib/gemm/streamed.c lib/gemm/streamed.h lib/backend/product.h lib/backend/cpu/methods.c
if HAVE_CUDA
lib_libcore_la_SOURCES += lib/backend/cuda/methods.c
endif

lib_libcore_la_SOURCES += \
	lib/gemm/scalar.c lib/gemm/scalar.h lib/gemm/stripes.h lib/gemm/stripes_layout.c \
	lib/gemm/stripes_plan.c lib/gemm/stripes_request.c lib/gemm/stripes_run.c lib/gemm/stripes_sum.c

lib_libcore_la_SOURCES += \
	lib/gemm/dist.h lib/gemm/dist_arguments.c lib/gemm/dist_config.c lib/gemm/dist_deal.c lib/gemm/dist_deal.h \
	lib/gemm/dist_local.c lib/gemm/dist_move.c lib/gemm/dist_plan.c lib/gemm/dist_run.c \
	lib/gemm/dist_schedule.c lib/gemm/dist_schedule.h

if HAVE_CUDA
lib_libcore_la_SOURCES += lib/backend/cuda/shaped.c lib/backend/cuda/shaped.h lib/backend/cuda/small.c \
	lib/backend/cuda/small_shape.c lib/backend/cuda/small_shape.h lib/backend/cuda/tall.c \
	lib/backend/cuda/direct.c
endif
embedded_files += lib/backend/cuda/kernels/gemm_element.cu lib/backend/cuda/kernels/gemm_launch.h \
	lib/backend/cuda/kernels/gemm_small.cu lib/backend/cuda/kernels/gemm_tall.cu \
	lib/backend/cuda/kernels/gemm_direct.cu

if HAVE_CUDA
lib_libcore_la_SOURCES += lib/backend/cuda/cublas.c lib/backend/cuda/cublas.h lib/backend/cuda/packed.c \
	lib/backend/cuda/passes.c lib/backend/cuda/passes.h lib/backend/cuda/vendor.c
endif
embedded_files += lib/backend/cuda/kernels/gemm_guards.cu lib/backend/cuda/kernels/gemm_packing.cu \
	lib/backend/cuda/kernels/gemm_pass.cu lib/backend/cuda/kernels/gemm_pass_launch.h

if HAVE_CUDA
lib_libcore_la_SOURCES += lib/backend/cuda/branch.h lib/backend/cuda/emulation.c lib/backend/cuda/emulation.h \
	lib/backend/cuda/emulation_tiling.c lib/backend/cuda/emulation_tiling.h lib/backend/cuda/moduli.c \
	lib/backend/cuda/moduli.h
if HAVE_CUDA_BRANCHES
lib_libcore_la_SOURCES += lib/backend/cuda/branch.c
else
lib_libcore_la_SOURCES += lib/backend/cuda/branch_absent.c
endif
endif
embedded_files += lib/backend/cuda/kernels/branch.cu lib/backend/cuda/kernels/branch_launch.h \
	lib/backend/cuda/kernels/emulation.cu lib/backend/cuda/kernels/emulation_launch.h \
	lib/backend/cuda/kernels/residues.h
