file(GLOB_RECURSE _scripts RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS *.py)

slicerMacroBuildScriptedModule(NAME LandmarkFerns SCRIPTS ${_scripts} WITH_GENERIC_TESTS)

# The self-test is not a ctest: on a build machine it would install numba.
