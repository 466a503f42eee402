cmake_minimum_required(VERSION 3.20.6...3.28.0 FATAL_ERROR)

project(LandmarkFerns)

set(EXTENSION_HOMEPAGE "https://github.com/LandmarkFerns/SlicerLandmarkFerns")
set(EXTENSION_CONTRIBUTORS "The LandmarkFerns developers")
set(EXTENSION_DESCRIPTION "Learns anatomical landmarks from a few 2D or 3D scans, in seconds and without a GPU, places them on the rest, and says which points to check. Research software, not a medical device.")
set(_url "https://raw.githubusercontent.com/LandmarkFerns/SlicerLandmarkFerns/main")
set(EXTENSION_ICONURL "${_url}/Resources/Icons/LandmarkFerns.png")
set(EXTENSION_SCREENSHOTURLS "${_url}/docs/images/slicer-predict.png")
set(EXTENSION_DEPENDS "NA")
set(EXTENSION_LICENSE_FILE "${CMAKE_CURRENT_SOURCE_DIR}/LICENSE")
set(EXTENSION_README_FILE "${CMAKE_CURRENT_SOURCE_DIR}/README.md")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(LandmarkFerns)

# The library and the resources are installed beside the module. The macro skips paths that begin
# with "../", so they are listed from here. They are globbed so that no new file can be left out.
file(GLOB_RECURSE _files RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS
  LandmarkFernsLib/* Resources/*
  )
list(FILTER _files EXCLUDE REGEX "/(__pycache__/|\\.)")
set(_scripts ${_files})
set(_resources ${_files})
list(FILTER _scripts INCLUDE REGEX "\\.py$")
list(FILTER _resources EXCLUDE REGEX "\\.py$")
slicerMacroBuildScriptedModule(NAME LandmarkFernsLib SCRIPTS ${_scripts} RESOURCES ${_resources})

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
