# Run by CPack once it has staged the files.
set(staged ${CPACK_TEMPORARY_DIRECTORY})

# The package's modes must not depend on its maker's umask.
execute_process(COMMAND chmod -R a+rX,go-w ${staged} COMMAND_ERROR_IS_FATAL ANY)

# CPack's own use of dpkg-shlibdeps would take in the guest folder, which needs nothing of the
# host's, and whose copy of libm would tie the package to one release of libc.
file(GLOB programs ${staged}/usr/bin/* ${staged}/usr/libexec/carrel/carrel-*)
set(scratch ${CPACK_TOPLEVEL_DIRECTORY}/shlibdeps)
file(WRITE ${scratch}/debian/control "")
file(MAKE_DIRECTORY ${staged}/DEBIAN) # by which it knows a package's top
execute_process(COMMAND dpkg-shlibdeps -O ${programs} WORKING_DIRECTORY ${scratch}
  OUTPUT_VARIABLE libraries OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE_RECURSE ${staged}/DEBIAN)
string(REPLACE "shlibs:Depends=" "" libraries "${libraries}")
string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", ${libraries}")
