"""The parts of the LandmarkFerns module: computing, the scene, the workflow and the panels."""
