# A user's project: SOURCE, linked to each library that is installed.
cmake_minimum_required(VERSION 3.13)
set(LANGUAGE C CACHE STRING "The language of SOURCE")
project(user ${LANGUAGE})

find_package(Rankyard ${WANTED} REQUIRED)
# A project's parts may each ask for it.
find_package(Rankyard REQUIRED)

if(LANGUAGE STREQUAL "Fortran")
  add_executable(fortran ${SOURCE})
  target_link_libraries(fortran PRIVATE Rankyard::fortran)
  return()
endif()

add_executable(shared ${SOURCE})
target_link_libraries(shared PRIVATE Rankyard::rankyard)

if(TARGET Rankyard::static)
  add_executable(static ${SOURCE})
  target_link_libraries(static PRIVATE Rankyard::static)
endif()
