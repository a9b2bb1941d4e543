# cmake -DFOLDER=src/tools/report/page -DOUTPUT=page_template.cc -P EmbedPage.cmake
# Joins the report's template, style and scripts into one page, as a C++ string.
cmake_minimum_required(VERSION 3.22)

# The form in which a Content-Security-Policy allows one inline element: its SHA-256 in base 64.
function(policy_hash result content)
  set(digits "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")
  string(SHA256 hex "${content}")
  set(encoded "")
  foreach(start RANGE 0 63 3)
    string(SUBSTRING "${hex}00" ${start} 3 twelve_bits)
    foreach(shift 6 0)
      math(EXPR index "(0x${twelve_bits} >> ${shift}) & 63")
      string(SUBSTRING "${digits}" ${index} 1 digit)
      string(APPEND encoded "${digit}")
    endforeach()
  endforeach()
  string(SUBSTRING "${encoded}" 0 43 encoded)
  set(${result} "sha256-${encoded}=" PARENT_SCOPE)
endfunction()

file(READ "${FOLDER}/page.css" style)
set(script "\"use strict\";\n")
foreach(name format elements error_plot range_card verdict sections verification main)
  file(READ "${FOLDER}/${name}.js" part)
  string(APPEND script "${part}")
endforeach()
policy_hash(style_hash "${style}")
policy_hash(script_hash "${script}")

file(READ "${FOLDER}/page.html" page)
string(CONFIGURE "${page}" page @ONLY)
file(WRITE "${OUTPUT}" "#include \"tools/report/page_template.h\"\n\n"
  "std::string_view intaglio::report::page_template() { return R\"page(${page})page\"; }\n")
