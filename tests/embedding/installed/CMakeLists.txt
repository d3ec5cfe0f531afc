cmake_minimum_required(VERSION 3.20)
project(installed CXX)

find_package(moteseal 0.1 REQUIRED)
add_executable(main main.cpp)
target_link_libraries(main PRIVATE moteseal::moteseal)
target_link_options(main PRIVATE -Wl,--gc-sections)
