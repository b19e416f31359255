"""What RViz, rqt and other perception nodes are shown. Nothing here decides anything."""
