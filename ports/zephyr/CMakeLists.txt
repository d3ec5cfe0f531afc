# The Zephyr module. Untested: see docs/firmware/systems.md.
if(CONFIG_MOTESEAL)
    set(node ${ZEPHYR_CURRENT_MODULE_DIR}/node)

    zephyr_include_directories(${node}/include)
    zephyr_compile_definitions(MOTESEAL_SCHEME=${CONFIG_MOTESEAL_SCHEME}
                               MOTESEAL_SPEED=${CONFIG_MOTESEAL_SPEED}
                               MOTESEAL_STACK_SIZE=${CONFIG_MOTESEAL_STACK_SIZE})
    zephyr_compile_definitions_ifdef(CONFIG_MOTESEAL_VERIFIES
                                     MOTESEAL_STACK_NEEDED=MOTESEAL_STACK_ANY)
    foreach(setting MOTESEAL_INSECURE MOTESEAL_PORTABLE MOTESEAL_NO_FLASH_CACHE)
        zephyr_compile_definitions_ifdef(CONFIG_${setting} ${setting})
    endforeach()

    zephyr_library()
    file(GLOB_RECURSE sources ${node}/src/*.c)
    file(GLOB_RECURSE kernels ${node}/src/*_armv*.S)
    zephyr_library_sources(${sources})
    zephyr_library_sources_ifdef(CONFIG_CPU_CORTEX_M ${kernels})
    if(CONFIG_MOTESEAL_MOTE)
        zephyr_include_directories(../common/include)
        zephyr_library_sources(../common/runner.c mote.c storage.c)
    endif()
    # Constant time and the depth of stack wipes are tested at this level.
    zephyr_library_compile_options(-O2 -fno-lto)
endif()
