# What lets other builds find the installed library. configure fills in the templates.
pkgconfig_DATA += rankyard.pc
if BUILD_STATIC
pkgconfig_DATA += rankyard-static.pc
endif

cmakedir = $(libdir)/cmake/Rankyard
cmake_DATA = RankyardConfig.cmake RankyardConfigVersion.cmake

moduledir = $(modulefilesdir)/rankyard
module_DATA = modulefile/@PACKAGE_VERSION@

EXTRA_DIST += scripts/package/spack_repo/rankyard/repo.yaml \
	scripts/package/spack_repo/rankyard/packages/rankyard/package.py
