"""The one 3-D model of the scene, for planning, the controller and the change detector."""
