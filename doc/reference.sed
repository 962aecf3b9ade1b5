# Lets Doxygen read the headers' plain comments: the opening one, and those about several calls, describe the file.
/clang-format/d
s,^/\*$,/** @file,
s,^/\* ,/** @file\n * ,
