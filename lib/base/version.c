/* What configure recorded about this build. */
#include "rankyard/version.h"

#include "lib/build_options.h"

const char *ry_version(void)
{
    return PACKAGE_VERSION;
}

const char *ry_build_options(void)
{
    return "version=" PACKAGE_VERSION "\n" BUILD_OPTIONS;
}
