"""Camera frames: their lens, their pose, and the sets of them that requests are answered on."""
