# cmake -DFILES=src/numerics/sampling.cc "-DALLOWED=numerics;support" -P CheckIncludes.cmake
cmake_minimum_required(VERSION 3.22)

list(JOIN ALLOWED "|" folders)
string(REPLACE "*" "[^/]+" folders "${folders}")
foreach(file IN LISTS FILES)
  file(STRINGS "${file}" includes REGEX "^#include \"[^\"]*/")
  list(FILTER includes EXCLUDE REGEX "^#include \"(intaglio|${folders})/[^/]*\"")
  foreach(include IN LISTS includes)
    message(SEND_ERROR "${file} has `${include}`, but its module does not use that folder. "
      "Move the code down, or add the other module to USES in src/CMakeLists.txt.")
  endforeach()
endforeach()
