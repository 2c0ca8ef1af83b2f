# Run by CPack on the staged files, so that the package's modes do not depend on its maker's umask.
execute_process(COMMAND chmod -R a+rX,go-w ${CPACK_TEMPORARY_DIRECTORY} COMMAND_ERROR_IS_FATAL ANY)
