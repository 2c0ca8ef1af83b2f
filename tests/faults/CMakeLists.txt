add_executable(carrel-faults
  campaign.c
  catalogue.c
  client_faults.c
  command.c
  container.c
  cue.c
  dice.c
  disk.c
  driver.c
  driver_faults.c
  edition.c
  errand.c
  errand_faults.c
  errand_files.c
  errand_fork.c
  errand_record.c
  helper.c
  http_faults.c
  judge.c
  main.c
  operator.c
  patience.c
  processes.c
  proxy.c
  raw.c
  remote.c
  rig.c
  rogue.c
  server.c
  signal_faults.c
  spoil.c
  stage.c
  trial.c)
target_link_libraries(carrel-faults mailbox children)
target_compile_definitions(carrel-faults PRIVATE BUILD_FOLDER="${PROJECT_BINARY_DIR}"
  SCRIBE="${CMAKE_CURRENT_SOURCE_DIR}/scribe.pl")
set_target_properties(carrel-faults PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_test(NAME faults COMMAND carrel-faults)
add_test(NAME http-faults COMMAND carrel-faults --http --faults 50 --only "^(http|kill)/")
set_tests_properties(faults http-faults PROPERTIES TIMEOUT 900 RUN_SERIAL ON)
