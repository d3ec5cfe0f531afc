name: moteseal
build:
  cmake: ports/zephyr
  kconfig: ports/zephyr/Kconfig
