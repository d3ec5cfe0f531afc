name: moteseal
build:
  cmake: zephyr
  kconfig: zephyr/Kconfig
