/* Prints the library's version, then its build options. */
#include <rankyard.h>

#include <stdio.h>

int main(void)
{
    printf("%s\n%s", ry_version(), ry_build_options());
    return 0;
}
