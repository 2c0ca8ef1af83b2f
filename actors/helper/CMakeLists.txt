carrel_need(md libmd)

file(GLOB assets CONFIGURE_DEPENDS image/assets/*)
add_custom_command(OUTPUT assets.c
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/image/assets -DOUTPUT=assets.c
    -P ${CMAKE_CURRENT_SOURCE_DIR}/image/assets.cmake
  DEPENDS ${assets} image/assets.cmake)

add_library(helper STATIC
  ${CMAKE_CURRENT_BINARY_DIR}/assets.c
  ahead.c
  greeting.c
  lifeline.c
  listings.c
  output.c
  plan.c
  progress.c
  provider.c
  removal.c
  up.c
  workshop.c
  workshop_process.c
  agentenv/agentenv.c
  agentenv/bridge.c
  agentenv/interpreter.c
  agentenv/render.c
  bundle/bundle.c
  bundle/import.c
  bundle/key.c
  bundle/named.c
  bundle/request.c
  bundle/seed.c
  docker/assembly.c
  docker/container.c
  docker/damage.c
  docker/dialect.c
  docker/docker.c
  docker/engine.c
  docker/leftovers.c
  docker/relay.c
  docker/repository.c
  image/app.c
  image/base.c
  image/build.c
  image/electron.c
  image/fingerprint.c
  image/host.c
  image/layer.c
  image/packages.c
  image/python.c
  image/rea.c
  image/recipe.c
  image/snaps.c
  local/advice.c
  local/builder.c
  local/caps.c
  local/cgroup.c
  local/doctor.c
  local/filter.c
  local/idmap.c
  local/ids.c
  local/kernel.c
  local/local.c
  local/network.c
  local/resolver.c
  local/rootfs.c
  local/sandbox.c
  local/store.c
  local/systemd.c)
target_link_libraries(helper PUBLIC children terminal PkgConfig::md)

carrel_inner_program(carrel-helper main.c)
target_link_libraries(carrel-helper helper)

carrel_inner_program(carrel-archive bundle/archiver.c)
target_link_libraries(carrel-archive archives)

configure_file(local/allow-namespaces ${CARREL_LIBEXEC}/allow-namespaces COPYONLY)
install(PROGRAMS local/allow-namespaces DESTINATION libexec/carrel)

foreach(script computer.py entry.py)
  configure_file(agentenv/${script} ${CARREL_LIBEXEC}/agentenv/${script} COPYONLY)
  install(FILES agentenv/${script} DESTINATION libexec/carrel/agentenv)
endforeach()
