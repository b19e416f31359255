"""From boxes and depth to object geometry and anchors."""
