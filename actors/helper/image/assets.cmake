# Writes the C file OUTPUT, which defines assets.h's table from the files in FOLDER.
file(GLOB names RELATIVE ${FOLDER} ${FOLDER}/*)
set(rows "")
foreach(name ${names})
  file(READ ${FOLDER}/${name} digits HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" text "${digits}")
  string(APPEND rows "    {\"${name}\", \"${text}\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"actors/helper/image/assets.h\"\n\n"
  "const struct asset assets[] = {\n${rows}    {0, 0},\n};\n")
