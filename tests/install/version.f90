! Prints the library's version.
program version
   use rankyard
   implicit none
   print '(a)', ry_version()
end program
