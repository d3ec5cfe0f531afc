# The host build: what the Python package ships.
cmake_minimum_required(VERSION 3.20)

# A project that includes this folder gets the library alone, without the host's weak schemes.
if(NOT CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    add_subdirectory(node)
    return()
endif()

project(moteseal_host C)

option(MOTESEAL_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer, and assert contracts" OFF)
option(MOTESEAL_WERROR "Treat warnings as errors" OFF)

set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wvla -Wstrict-prototypes)
if(MOTESEAL_WERROR)
    add_compile_options(-Werror)
endif()
if(MOTESEAL_SANITIZE)
    add_compile_options(-g -fsanitize=address,undefined -fno-sanitize-recover=all)
    add_link_options(-fsanitize=address,undefined)
    add_compile_definitions(MOTESEAL_CHECK_CONTRACTS)
endif()

# Python refuses the weak schemes unless the user asks for them.
add_compile_definitions(MOTESEAL_SCHEME=MOTESEAL_ANY_SCHEME MOTESEAL_INSECURE)

add_subdirectory(node)

file(GLOB simulator_sources CONFIGURE_DEPENDS simulator/*.c)
add_library(moteseal_shared SHARED $<TARGET_OBJECTS:moteseal> ${simulator_sources})
target_include_directories(moteseal_shared PRIVATE node/include)
set_target_properties(moteseal_shared PROPERTIES OUTPUT_NAME moteseal SUFFIX .so)

file(GLOB node_sources CONFIGURE_DEPENDS firmware/app/native_node/*.c firmware/boards/posix/*.c
     firmware/rig/native_node/*.c firmware/rig/posix/*.c firmware/rig/sensor_node/*.c)
add_executable(moteseal-node ${node_sources}
               firmware/sensor_node/clock.c firmware/sensor_node/commands.c
               firmware/sensor_node/coupons.c firmware/sensor_node/sample.c
               firmware/sensor_node/sensor.c ports/common/runner.c)
target_include_directories(moteseal-node PRIVATE ports/common/include)
target_compile_definitions(moteseal-node PRIVATE _DEFAULT_SOURCE MOTESEAL_PORT_PEERS=1024
                           MOTESEAL_PORT_QUEUE=8192)
target_link_libraries(moteseal-node PRIVATE moteseal)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
file(GLOB public_headers CONFIGURE_DEPENDS node/include/moteseal/*.h)
add_custom_command(
    OUTPUT _ffi.py
    COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/tools/declare_binding.py
            ${CMAKE_C_COMPILER} ${PROJECT_SOURCE_DIR}/node/include _ffi.py
            ${PROJECT_SOURCE_DIR}/simulator/commands.h
    DEPENDS tools/declare_binding.py ${public_headers} simulator/simulator.h simulator/commands.h
)
add_custom_target(binding ALL DEPENDS _ffi.py)

install(TARGETS moteseal_shared moteseal-node DESTINATION moteseal/native)
install(FILES ${PROJECT_BINARY_DIR}/_ffi.py DESTINATION moteseal/native)
if(NOT SKBUILD_STATE STREQUAL "editable")
    install(DIRECTORY node firmware emulator DESTINATION moteseal/sources
            PATTERN build EXCLUDE PATTERN .* EXCLUDE PATTERN *~ EXCLUDE)
    install(FILES LICENSE DESTINATION moteseal/sources)
endif()
